#include "collect/path_totals.h"

#include <algorithm>

#include "registry/metric_table.h"
#include "snapshot/duration_bins.h"

namespace observatory::detail {
namespace {

std::optional<DurationStats> duration_of(const PathTotals& totals, std::uint64_t max_ns) {
  if (totals.bins.empty()) return std::nullopt;
  DurationStats duration{.sum_ns = totals.duration_sum_ns, .max_ns = max_ns};
  duration.buckets.reserve(totals.bins.size() - static_cast<std::size_t>(std::ranges::count(totals.bins, 0U)));
  for (std::uint32_t i = 0; i < totals.bins.size(); ++i) {
    if (totals.bins[i] != 0) duration.buckets.push_back({bin_le_ns(totals.first_bin + i), totals.bins[i]});
  }
  summarize(duration);
  return duration;
}

std::vector<PhaseCounter> counters_of(const PathTotals& totals) {
  auto by_slot = totals.counters;
  std::ranges::sort(by_slot, {}, [](const auto& counter) { return series_slots[counter.first].metric->order; });
  std::vector<PhaseCounter> counters;
  counters.reserve(by_slot.size());
  for (const auto& [slot, value] : by_slot) {
    if (value != 0) counters.push_back({series_slots[slot].metric->name, value});
  }
  return counters;
}

/// Fills in all that does not come from the children.
void fill_phase(PhaseStats& phase, const PathTotals& totals, const Extremes& extremes) {
  phase.duration = duration_of(totals, extremes.max_ns);
  phase.calls = totals.untimed_calls + (phase.duration ? phase.duration->count : 0);
  phase.open = totals.open;
  phase.self_ns = totals.self_ns;
  phase.total_ns += totals.self_ns;
  phase.wait_ns = totals.wait_ns;
  phase.over_budget_calls = totals.over_budget_calls;
  phase.counters = counters_of(totals);
  if (totals.allocated_bytes == 0 && !extremes.peak_bytes) return;
  const std::uint64_t children_bytes = phase.memory ? phase.memory->allocated_bytes : 0;
  phase.memory = {children_bytes + totals.allocated_bytes, extremes.peak_bytes, extremes.absolute_peak_bytes,
                  extremes.peak_detail};
}

}  // namespace

void PathTotals::add_calls(std::uint32_t bin, std::uint64_t count) {
  if (bins.empty()) first_bin = bin;
  if (bin < first_bin) {
    bins.insert(bins.begin(), first_bin - bin, 0);
    first_bin = bin;
  }
  if (bin - first_bin >= bins.size()) bins.resize(bin - first_bin + 1);
  bins[bin - first_bin] += count;
}

void PathTotals::add_counter(std::uint32_t slot, std::uint64_t amount) {
  const auto known = std::ranges::find(counters, slot, &std::pair<std::uint32_t, std::uint64_t>::first);
  if (known == counters.end()) {
    counters.emplace_back(slot, amount);
  } else {
    known->second += amount;
  }
}

std::vector<PhaseStats> build_tree(const std::vector<TreeRow>& rows, Extremes PathTotals::*extremes) {
  // Each phase is made in its final place, which never moves because its siblings' room is reserved first.
  std::vector<std::uint32_t> child_counts(rows.size());
  for (std::size_t i = 1; i < rows.size(); ++i) ++child_counts[rows[i].parent];
  PhaseStats root;
  std::vector<PhaseStats*> phases(rows.size(), &root);
  for (std::size_t i = 1; i < rows.size(); ++i) {
    std::vector<PhaseStats>& siblings = phases[rows[i].parent]->children;
    siblings.reserve(child_counts[rows[i].parent]);
    phases[i] = &siblings.emplace_back();
  }
  for (std::size_t i = rows.size(); i-- > 1;) {
    const TreeRow& row = rows[i];
    PhaseStats& phase = *phases[i];
    PhaseStats& parent = *phases[row.parent];
    phase.name = row.name->text;
    phase.overflow = row.name == &overflow_name;
    phase.budget_ns = row.name->budget_ns.load(std::memory_order_relaxed);
    if (row.totals != nullptr) fill_phase(phase, *row.totals, row.totals->*extremes);
    parent.total_ns += phase.total_ns;
    if (phase.memory && phase.memory->allocated_bytes != 0) {
      if (!parent.memory) parent.memory = MemoryStats{};
      parent.memory->allocated_bytes += phase.memory->allocated_bytes;
    }
  }
  return std::move(root.children);
}

}  // namespace observatory::detail
