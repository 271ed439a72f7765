#include "collect/reported_totals.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "recorder/clock_cost.h"
#include "recorder/registry/paths.h"

namespace observatory::detail {

double ReportedTotals::apply(TotalsByPath& paths) {
  const double read_ns = clock_read_cost_ns();
  double overhead_ns = 0;
  for (auto& [id, totals] : paths) {
    Reported& reported = paths_[id];
    // The parts of self time rise only as far as it has room for them.
    Wide room_ns = std::max(reported.highest_ns[0], totals[measure::self_ns]);
    for (std::size_t i = first_part_of_self; i < times.size(); ++i) room_ns -= reported.highest_ns[i];
    for (std::size_t i = 0; i < times.size(); ++i) {
      Wide rise = totals[*times[i]] - std::min(totals[*times[i]], reported.highest_ns[i]);
      if (i >= first_part_of_self) room_ns -= rise = std::min(rise, room_ns);
      totals[*times[i]] = reported.highest_ns[i] += rise;
    }

    const Wide calls = std::max(totals[measure::calls], reported.priced_calls);
    reported.clock_read_ns += read_ns * static_cast<double>(calls - std::exchange(reported.priced_calls, calls));
    // One read's worth of a call falls into its own self time, and the other into its caller's.
    const auto share_ns = static_cast<std::uint64_t>(reported.clock_read_ns);
    overhead_ns += 2 * static_cast<double>(share_ns);
    totals[measure::overhead_ns] += share_ns;
    const Path& path = path_by_id(id);
    const bool is_called_by_parent = id != 0 && !path.is_detached && !path.in_overflow &&
                                     std::reduce(totals.bins.begin(), totals.bins.end()) == totals[measure::calls];
    const auto parent = is_called_by_parent ? paths.find(path.parent->id) : paths.end();
    reported.parents_ns = parent == paths.end() ? reported.parents_ns : share_ns;
    if (reported.parents_ns != 0) paths.at(path.parent->id)[measure::overhead_ns] += reported.parents_ns;
  }
  return overhead_ns;
}

}  // namespace observatory::detail
