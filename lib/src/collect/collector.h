// Sums what all threads have recorded, those that exited included. Threads: any, with recording suppressed.
#pragma once

#include <observatory/settings.h>
#include <observatory/snapshot.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "features/metrics/metric_list.h"
#include "features/metrics/series_totals.h"
#include "recorder/thread_names.h"
#include "recorder/registry/path_totals.h"

namespace observatory::detail {

struct ThreadReading {
  std::uint64_t id;
  ThreadName name;
  std::vector<OpenPhase> stack;
};

/// One pass over the threads.
struct Collected {
  TotalsByPath paths;
  SeriesTotals series{};
  std::vector<ThreadReading> threads{};
  std::uint64_t elapsed_ns = 0;
  std::uint64_t resets = 0;
  Wide overhead_ns = 0;
  std::uint64_t cpu_ns = 0;
  std::uint64_t cpu_profiled_ns = 0;
  std::uint64_t functions_profiled_ns = 0;
  std::shared_ptr<const Snapshot> baseline{};  ///< Everything at the last reset(); null before the first.
  Snapshot thread_baseline{};                  ///< The phases and times of the one thread that was asked for.
};

/// With `options.thread`, `paths` and `threads` hold that live thread alone.
Collected collect(const SnapshotOptions& options);

/// Fills in the times that cover all phases.
void fill_times(Snapshot& snapshot, const Collected& all);

/// Sets the switches in `process_state`, and notes for how long they were as before.
void switch_profiling(Profiling in_force);

/// Makes everything recorded so far the baseline, with what the host's own counters read.
void move_baseline(const CallbackValues& counters);

}  // namespace observatory::detail
