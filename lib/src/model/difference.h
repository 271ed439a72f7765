#pragma once

#include <observatory/snapshot.h>

namespace observatory::detail {

/// What the later side's maxima and peaks cover.
enum class ExtremesCover {
  all_time,  ///< The difference then has them only where they rose.
  the_window,
};

/// Subtracts the phases and the process's own times, and drops the rows in which nothing happened. Its use of the stack
/// does not grow with the depth of the tree.
void subtract_times(Snapshot& snapshot, const Snapshot& earlier, ExtremesCover cover);

/// Subtracts the metrics and the problems.
void subtract_counts(Snapshot& snapshot, const Snapshot& earlier);

}  // namespace observatory::detail
