// The slowest runs of each Capture name. Threads: any, with recording suppressed.
#pragma once

#include <observatory/snapshot.h>

#include <cstdint>
#include <vector>

#include "capture/run_recorder.h"
#include "record/thread_state.h"

namespace observatory::detail {

/// Keeps the run of the thread's top frame if it is among the slowest. One that is not takes no lock and allocates
/// nothing.
void offer_run(const ThreadState& thread, const RunRecorder& recorder, std::uint64_t duration_ns);

std::vector<SlowestRuns> list_slowest();

void forget_slowest() noexcept;

/// Has the next run of each name take the lock, and so notice a fork(). For the child, which has one thread.
void clear_slowest_thresholds() noexcept;

}  // namespace observatory::detail
