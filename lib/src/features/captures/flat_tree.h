#pragma once

#include <cstddef>
#include <vector>

#include "recorder/registry/path_totals.h"

namespace observatory::detail {

/// One run's tree as a list, so that keeping, pruning and freeing it take no stack. Threads: a plain value.
struct FlatTree {
  std::vector<TreeRow> rows;       ///< Their `totals` are null.
  std::vector<PathTotals> totals;  ///< By row.

  [[nodiscard]] std::vector<PhaseStats> to_phases() const;

  /// Small enough to keep: without durations, and with up to `most` of the longest rows. Each one's other children
  /// are summed into its (overflow) child, so totals stay exact.
  [[nodiscard]] FlatTree pruned(std::size_t most) const;
};

}  // namespace observatory::detail
