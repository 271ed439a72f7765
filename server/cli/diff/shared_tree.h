// The rows that both sides have. A path that only one has counts toward its nearest shared ancestor, so adding,
// removing or renaming a marker changes no row.
#pragma once

#include <cstdint>
#include <vector>

#include "diff/runs.h"

namespace observatory::cli {

/// A value for each run of each side.
using Samples = BySide<std::vector<double>>;

/// What becomes of an idle phase that only one side has. Later ones matter more.
enum class OneSidedIdle : std::uint8_t {
  none,
  left_out,
  counted,
  doubtful,  ///< The other side's row is larger by a part of the wait, which may be that wait or may be work.
};

/// It points into the Runs that it was made from.
struct SharedRow {
  Path path{};
  std::vector<const PathRuns*> own{};       ///< One path, or each path of one name.
  std::vector<const PathRuns*> unshared{};  ///< The new and gone paths that count toward it.
  Samples amounts{};                        ///< Of both kinds.
  /// Of its own paths. The root has none, so it has each run's load: what all its calls cost in the baseline.
  Samples calls{};
  OneSidedIdle one_sided_idle = OneSidedIdle::none;
};

/// The root's row comes first. `if_doubtful` is `left_out` or `counted`.
std::vector<SharedRow> shared_rows(const Runs& runs, bool by_name, OneSidedIdle if_doubtful);

/// The amount of each run.
Samples sum_of(const std::vector<SharedRow>& rows);

/// The sum of a figure over these paths. A run in which none appeared has zero.
Samples sum_by_run(const std::vector<const PathRuns*>& paths, double PathFigures::*figure, const Runs& runs);

/// Each amount as it would be with the baseline's median number of calls. Runs without calls are left out.
Samples at_usual_calls(const Samples& amounts, const Samples& calls);

/// NaN if there are none.
double median(std::vector<double> values);

}  // namespace observatory::cli
