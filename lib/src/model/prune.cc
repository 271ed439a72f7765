#include "model/prune.h"

#include <algorithm>
#include <functional>

#include "model/measures.h"
#include "model/overflow.h"

namespace observatory::detail {
namespace {

void list_totals(const std::vector<PhaseStats>& phases, std::vector<std::uint64_t>& totals) {
  for (const PhaseStats& phase : phases) {
    totals.push_back(phase.total_ns);
    list_totals(phase.children, totals);
  }
}

std::size_t fold_short_children(PhaseStats& phase, std::uint64_t least_ns) {
  phase.duration.reset();
  std::size_t rows = 1;
  PhaseStats rest{.name = std::string(overflow_text), .overflow = true};
  const auto folded = std::erase_if(phase.children, [&](const PhaseStats& child) {
    if (child.total_ns >= least_ns && (least_ns == 0 || !child.overflow)) return false;
    measure::calls.field.set(rest, measure::calls.value(rest) + measure::calls.value(child));
    measure::total_ns.field.set(rest, measure::total_ns.value(rest) + measure::total_ns.value(child));
    return true;
  });
  for (PhaseStats& child : phase.children) rows += fold_short_children(child, least_ns);
  if (folded == 0) return rows;
  measure::self_ns.field.set(rest, measure::total_ns.value(rest));
  phase.children.push_back(std::move(rest));
  phase.children.shrink_to_fit();
  return rows + 1;
}

}  // namespace

std::size_t prune(std::vector<PhaseStats>& phases, std::size_t most) {
  std::vector<std::uint64_t> totals;
  list_totals(phases, totals);
  // No row's total exceeds its parent's, so the rows above any threshold form a tree.
  std::uint64_t least_ns = 0;
  if (totals.size() > most) {
    std::ranges::nth_element(totals, totals.begin() + static_cast<std::ptrdiff_t>(most), std::greater());
    least_ns = totals[most] + 1;
  }
  std::size_t rows = 0;
  for (PhaseStats& phase : phases) rows += fold_short_children(phase, least_ns);
  return rows;
}

}  // namespace observatory::detail
