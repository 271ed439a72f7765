#pragma once

#include <observatory/snapshot.h>

#include <vector>

#include "model/merge_problems.h"

namespace observatory::detail {

/// One tree with every path of the snapshots, in the order first met.
std::vector<PhaseStats> merge_phases(const std::vector<Snapshot>& snapshots, MergeProblems& problems);

}  // namespace observatory::detail
