#pragma once

#include <observatory/snapshot.h>

#include <vector>

namespace observatory::detail {

/// What the later side's maxima and peaks cover.
enum class ExtremesCover {
  all_time,  ///< So the window knows them only where they rose.
  the_window,
};

/// Takes what was there earlier off `phases`, and drops the rows in which nothing happened.
void subtract_phases(std::vector<PhaseStats>& phases, const std::vector<PhaseStats>& earlier, ExtremesCover cover);

/// Does the same for the span, the metrics and the problems.
void subtract_all_but_phases(Snapshot& snapshot, const Snapshot& earlier);

}  // namespace observatory::detail
