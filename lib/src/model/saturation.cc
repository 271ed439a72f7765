#include "model/saturation.h"

#include <string>
#include <string_view>

#include "model/counter_value.h"
#include "model/tree_walk.h"

namespace observatory::detail {

void update_saturation_problem(Snapshot& snapshot) {
  constexpr std::string_view kind = "sum_saturated";
  std::erase_if(snapshot.problems, [&](const Problem& problem) { return problem.kind == kind; });
  std::uint64_t fields = 0;
  std::string first;
  for (const std::vector<PhaseStats>* siblings : sibling_lists(snapshot.phases)) {
    for (const PhaseStats& phase : *siblings) {
      if (fields == 0 && !phase.excess.empty()) first = phase.excess[0].key + " of phase \"" + phase.name + '"';
      fields += phase.excess.size();
    }
  }
  if (fields == 0 && !snapshot.excess.empty()) first = snapshot.excess[0].key;
  fields += snapshot.excess.size();
  for (const Metric& metric : snapshot.metrics) {
    if (metric.type != MetricType::counter) continue;
    for (const Series& series : metric.series) {
      if (is_saturated(series) && fields++ == 0) first = "counter \"" + metric.name + '"';
    }
  }
  if (fields == 0) return;
  snapshot.problems.push_back(
      {std::string(kind), fields,
       "The sum in " + first +
           " has passed 64 bits, so the field stays at its highest value. Reports, windows "
           "and /metrics use the whole sum. In your own code, take a window or add the excess."});
}

}  // namespace observatory::detail
