#pragma once

#include <observatory/snapshot.h>

#include <vector>

namespace observatory::detail {

/// What the later side's maxima and peaks cover.
enum class ExtremesCover {
  all_time,  ///< The difference then has them only where they rose.
  the_window,
};

/// Subtracts `earlier` from `phases`, and drops the rows in which nothing happened.
void subtract_phases(std::vector<PhaseStats>& phases, const std::vector<PhaseStats>& earlier, ExtremesCover cover);

/// Does the same for the span, the metrics and the problems.
void subtract_all_but_phases(Snapshot& snapshot, const Snapshot& earlier);

}  // namespace observatory::detail
