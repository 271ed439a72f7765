// Sums what all threads have recorded, those that exited included. Threads: any, with recording suppressed.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "recorder/feature.h"
#include "recorder/registry/path_totals.h"
#include "recorder/thread_names.h"

namespace observatory::detail {

using FeatureReaders = std::vector<std::unique_ptr<FeatureReader>>;

struct ListedThread {
  std::uint64_t id;
  ThreadName name;
  std::vector<OpenPhase> stack;
};

struct Collection : Collected {
  std::vector<ListedThread> threads;
  /// The process at the last reset(), and the phases and times then of what was collected. Null before the first.
  std::shared_ptr<const Snapshot> baseline;
  std::shared_ptr<const Snapshot> times_baseline;
};

/// With `options.thread`, the paths and the threads are that live thread's alone.
Collection collect(const SnapshotOptions& options, const FeatureReaders& readers);

/// A snapshot of these times and of the phases of these rows.
Snapshot snapshot_of(const Collected& all, const std::vector<TreeRow>& rows);

/// Makes everything recorded so far the baseline.
void move_baseline(const FeatureReaders& readers);

}  // namespace observatory::detail
