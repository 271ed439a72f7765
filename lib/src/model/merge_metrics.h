#pragma once

#include <observatory/snapshot.h>

#include <vector>

#include "model/merge_problems.h"

namespace observatory::detail {

/// Counters and histograms summed by name and labels, and gauges kept apart by a `process` label.
std::vector<Metric> merge_metrics(const std::vector<Snapshot>& snapshots, const ProcessInfo& merged,
                                  MergeProblems& problems);

}  // namespace observatory::detail
