#include "collect/overhead.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "collect/calibration.h"
#include "recorder/process_state.h"

namespace observatory::detail {
namespace {

/// Moves `seen` up to `now`, and gives by how much.
double take_new(std::uint64_t& seen, std::uint64_t now) noexcept {
  return now > seen ? static_cast<double>(now - std::exchange(seen, now)) : 0;
}

}  // namespace

void OverheadEstimate::price_new_records(const Path& path, const PathTotals& totals, Priced& priced) {
  double inside_ns = 0;
  double outside_ns = 0;
  const auto add = [&](double count, Price price) {
    inside_ns += count * price.inside_ns;
    outside_ns += count * (price.total_ns - price.inside_ns);
  };
  Name& name = path.parent == nullptr ? overflow_name : *path.name;
  double detached_calls = 0;
  for (std::size_t i = 0; i < record_kind_count; ++i) {
    const double count = take_new(priced.records[i], totals.records[i]);
    if (count != 0) add(count, price_of(static_cast<RecordKind>(i), name));
    if (static_cast<RecordKind>(i) == RecordKind::context) detached_calls = count;
  }
  const double calls = take_new(priced.calls, static_cast<std::uint64_t>(totals[measure::calls]));
  const double timed = take_new(priced.timed_calls, std::reduce(totals.bins.begin(), totals.bins.end()));
  if (calls != 0) add(calls, phase_price());

  // A call without a duration was made by this same path, unless the clock gives none. One under a Context was made
  // by whatever its thread had open.
  const double recursive = calls == 0 || effective_clock() == Clock::sampled ? 0 : std::max(1 - timed / calls, 0.0);
  const double detached = calls == 0 ? 1 : std::min(detached_calls / calls, 1 - recursive);
  priced.own_ns += inside_ns + outside_ns * recursive;
  priced.elsewhere_ns += outside_ns * detached;
  priced.parents_ns += outside_ns * (1 - recursive - detached);
}

Wide OverheadEstimate::apply(TotalsByPath& paths) {
  for (const auto& [id, totals] : paths) price_new_records(path_by_id(id), totals, priced_[id]);
  Wide all_ns = 0;
  for (const auto& [id, priced] : priced_) {
    const auto own_ns = static_cast<std::uint64_t>(priced.own_ns);
    const auto parents_ns = static_cast<std::uint64_t>(priced.parents_ns);
    paths[id][measure::overhead_ns] += own_ns;
    // A parent with no figures of its own is an (overflow) group, or was open on another thread.
    const auto parent = id == 0 ? paths.end() : paths.find(path_by_id(id).parent->id);
    if (parent != paths.end()) parent->second[measure::overhead_ns] += parents_ns;
    all_ns += own_ns + parents_ns + static_cast<std::uint64_t>(priced.elsewhere_ns);
  }
  return all_ns;
}

}  // namespace observatory::detail
