// The slowest runs of each Capture name. Threads: any, with recording suppressed.
#pragma once

#include <observatory/snapshot.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "features/captures/run_recorder.h"
#include "recorder/thread_state.h"

namespace observatory::detail {

struct KeptRun;

/// A run that is among the slowest, and waits for its detail before it is ranked.
struct HeldRun {
  Name* name = nullptr;
  std::shared_ptr<KeptRun> run{};
};

/// Whether the run of the thread's top frame, which ends `now`, is too fast to keep. Asking takes no lock.
bool is_below_slowest(const ThreadState& thread, Stamp now, std::uint64_t duration_ns) noexcept;

/// Keeps any other run, which `recorder` has read. With a `holder`, the run goes there instead.
void keep_run(const ThreadState& thread, const RunRecorder& recorder, Stamp now, std::uint64_t duration_ns,
              HeldRun* holder);

/// Ranks a run that was held. Without a `detail` it keeps the one that it has.
void keep_held_run(HeldRun held, std::optional<std::string_view> detail);

std::vector<SlowestRuns> list_slowest(bool with_functions);

/// What the runs of list_slowest() keep for the trace.
std::vector<std::shared_ptr<const CallList>> calls_of_kept_runs();

void forget_slowest() noexcept;

/// Has the next run of each name take the lock, and so notice a fork(). For the child, which has one thread.
void clear_slowest_thresholds() noexcept;

}  // namespace observatory::detail
