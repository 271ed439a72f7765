#include "features/captures/flat_tree.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>

#include "model/tree_walk.h"

namespace observatory::detail {
namespace {

/// Each row's figure with its descendants'.
std::vector<Wide> inclusive_sums(const FlatTree& tree, const Measure& figure) {
  std::vector<Wide> sums(tree.rows.size());
  for (std::size_t i = sums.size(); i-- > 1;) sums[tree.rows[i].parent] += sums[i] += tree.totals[i][figure];
  return sums;
}

/// No row is longer than its parent, so those that reach this length form a tree.
Wide least_kept_ns(std::vector<Wide> totals_ns, std::size_t most) {
  totals_ns.erase(totals_ns.begin());
  if (totals_ns.size() <= most) return 0;
  std::ranges::nth_element(totals_ns, totals_ns.begin() + static_cast<std::ptrdiff_t>(most), std::greater());
  return totals_ns[most] + 1;
}

}  // namespace

std::vector<PhaseStats> FlatTree::to_phases() const {
  std::vector<TreeRow> linked = rows;
  for (std::size_t i = 0; i < linked.size(); ++i) linked[i].totals = &totals[i];
  return build_tree(linked);
}

FlatTree FlatTree::pruned(std::size_t most) const {
  const std::array summed{&measure::self_ns, &measure::computing_ns, &measure::blocked_ns, &measure::preempted_ns,
                          &measure::allocated_bytes};
  std::array<std::vector<Wide>, summed.size()> sums;
  for (std::size_t k = 0; k < summed.size(); ++k) sums[k] = inclusive_sums(*this, *summed[k]);
  const std::vector<Wide>& totals_ns = sums[0];
  const Wide least_ns = least_kept_ns(totals_ns, most);

  FlatTree kept{std::vector<TreeRow>(1), std::vector<PathTotals>(1)};
  kept.totals.reserve(rows.size() <= most + 1 ? rows.size() : most + 1);
  // Each is a row of `kept`, or zero for none.
  std::vector<std::uint32_t> copy_of(rows.size());
  std::vector<std::uint32_t> overflow_of(rows.size());
  const auto append = [&](const Name* name, std::uint32_t parent, bool incomplete) {
    kept.rows.push_back({.name = name, .parent = copy_of[parent], .incomplete = incomplete});
    kept.totals.emplace_back();
    const auto added = static_cast<std::uint32_t>(kept.rows.size() - 1);
    if (name == &overflow_name) overflow_of[parent] = added;
    return added;
  };
  for (std::size_t i = 1; i < rows.size(); ++i) {
    if (totals_ns[i] < least_ns && rows[i].parent != 0) continue;
    copy_of[i] = append(rows[i].name, rows[i].parent, rows[i].incomplete);
    PathTotals& copy = kept.totals.back();
    copy.sums = totals[i].sums;
    copy.ever = totals[i].ever;
    copy.counters = totals[i].counters;
  }
  for (std::size_t i = 1; i < rows.size(); ++i) {
    const std::uint32_t parent = rows[i].parent;
    if (copy_of[i] != 0 || copy_of[parent] == 0) continue;
    // An (overflow) row takes its own short children, so that the tree gets no deeper than the limits allow.
    const std::uint32_t into = rows[parent].name == &overflow_name ? copy_of[parent]
                               : overflow_of[parent] != 0          ? overflow_of[parent]
                                                                   : append(&overflow_name, parent, false);
    kept.totals[into][measure::calls] += totals[i][measure::calls];
    for (std::size_t k = 0; k < summed.size(); ++k) kept.totals[into][*summed[k]] += sums[k][i];
  }
  return kept;
}

}  // namespace observatory::detail
