#include "recorder/registry/path_totals.h"

#include <algorithm>

#include "model/duration_bins.h"
#include "model/tree_walk.h"
#include "recorder/registry/metric_table.h"
#include "recorder/registry/paths.h"

namespace observatory::detail {
namespace {

void add_to(PhaseStats& phase, const Measure& row, double amount) {
  if (amount != 0) row.field.set(phase, row.value(phase) + amount);
}

std::optional<DurationStats> duration_of(const PathTotals& totals, std::uint64_t max_ns) {
  DurationStats duration{.max_ns = max_ns};
  duration.buckets.reserve(totals.bins.size() - static_cast<std::size_t>(std::ranges::count(totals.bins, 0U)));
  for (std::uint32_t i = 0; i < totals.bins.size(); ++i) {
    if (totals.bins[i] != 0) duration.buckets.push_back({bin_le_ns(totals.first_bin + i), totals.bins[i]});
  }
  if (duration.buckets.empty()) return std::nullopt;
  summarize(duration);
  return duration;
}

std::vector<PhaseCounter> counters_of(const PathTotals& totals) {
  const auto by_slot = totals.counters_in_order();
  std::vector<PhaseCounter> counters;
  counters.reserve(by_slot.size());
  for (const auto& [slot, value] : by_slot) {
    if (value != 0) counters.push_back({series_slots[slot].metric->name, static_cast<double>(value)});
  }
  return counters;
}

void set_peaks(PhaseStats& phase, const Extremes& extremes) {
  if (!extremes.peak && !phase.memory) return;
  phase.memory = MemoryStats{phase.memory ? phase.memory->allocated_bytes : 0,
                             extremes.peak.known_bytes(),
                             extremes.absolute_peak.known_bytes(),
                             extremes.peak.doubtful() ? std::string() : extremes.peak_detail,
                             extremes.peak.doubtful() || extremes.absolute_peak.doubtful(),
                             phase.memory ? phase.memory->freed_bytes : 0};
}

/// Adds a path's own figures to a phase that already has its children's totals and bytes.
void fill_phase(PhaseStats& phase, const PathTotals& totals) {
  phase.duration = duration_of(totals, totals.ever.max_ns);
  for (const Measure& row : measures) {
    if (row.field.part != PhasePart::duration || phase.duration) add_to(phase, row, totals[row]);
  }
  add_to(phase, measure::total_ns, totals[measure::self_ns]);
  phase.counters = counters_of(totals);
  set_peaks(phase, totals.ever);
}

void absorb_extremes(Extremes& into, Extremes& from) {
  into.max_ns = std::max(into.max_ns, from.max_ns);
  into.add_peak(from.peak, from.absolute_peak, [&](std::string& detail) { detail.swap(from.peak_detail); });
}

}  // namespace

void PathTotals::add_calls(std::uint32_t bin, std::uint64_t count) {
  bin_at(bin) += count;
  (*this)[measure::calls] += count;
}

std::uint64_t& PathTotals::bin_at(std::uint32_t bin) {
  if (bins.empty()) first_bin = bin;
  if (bin < first_bin) {
    bins.insert(bins.begin(), first_bin - bin, 0);
    first_bin = bin;
  }
  if (bin - first_bin >= bins.size()) bins.resize(bin - first_bin + 1);
  return bins[bin - first_bin];
}

void PathTotals::add_counter(std::uint32_t slot, std::uint64_t amount) {
  const auto known = std::ranges::find(counters, slot, &std::pair<std::uint32_t, std::uint64_t>::first);
  if (known == counters.end()) {
    counters.emplace_back(slot, amount);
  } else {
    known->second += amount;
  }
}

PathTotals::Counters PathTotals::counters_in_order() const {
  Counters sorted = counters;
  std::ranges::sort(sorted, {}, [](const auto& counter) { return series_slots[counter.first].metric->order; });
  return sorted;
}

bool PathTotals::idle() const noexcept {
  const bool counted = std::ranges::any_of(counters, [](const auto& counter) { return counter.second != 0; });
  return !counted && std::ranges::all_of(sums, [](Wide sum) { return sum == 0; });
}

void PathTotals::make_room_for(const PathTotals& other) {
  if (!other.bins.empty()) {
    bin_at(other.first_bin);
    bin_at(other.first_bin + static_cast<std::uint32_t>(other.bins.size()) - 1);
  }
  for (const auto& counter : other.counters) add_counter(counter.first, 0);
}

void PathTotals::absorb(PathTotals&& other) {
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += other.sums[i];
  absorb_extremes(ever, other.ever);
  absorb_extremes(recent, other.recent);
  for (std::uint32_t i = 0; i < other.bins.size(); ++i) bin_at(other.first_bin + i) += other.bins[i];
  for (const auto& [slot, amount] : other.counters) add_counter(slot, amount);
}

std::vector<TreeRow> rows_of(const TotalsByPath& totals, std::uint32_t first_id, std::uint32_t last_id) {
  std::uint32_t highest = last_id;
  for (const auto& entry : totals) highest = std::max(highest, entry.first);
  if (last_id != 0) last_id = highest;

  // First whether each path is listed, then its row.
  std::vector<std::uint32_t> row_of(std::size_t{highest} + 1);
  for (const auto& [id, figures] : totals) row_of[id] = figures.idle() ? 0 : 1;
  for (std::uint32_t id = highest; id > 0; --id) {
    if (id >= first_id && id <= last_id) row_of[id] = 1;
    if (row_of[id] != 0) row_of[path_by_id(id).parent->id] = 1;
  }
  row_of[0] = 0;
  std::vector<TreeRow> rows(1);
  for (std::uint32_t id = 1; id <= highest; ++id) {
    if (row_of[id] == 0) continue;
    const Path& path = path_by_id(id);
    const auto found = totals.find(id);
    row_of[id] = static_cast<std::uint32_t>(rows.size());
    rows.push_back(
        {path.name, row_of[path.parent->id], found == totals.end() ? nullptr : &found->second, id, path.incomplete});
  }
  return rows;
}

std::vector<PhaseStats> build_tree(const std::vector<TreeRow>& rows) {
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
    phase.id = row.id;
    phase.incomplete = row.incomplete;
    phase.overflow = row.name == &overflow_name;
    phase.idle = row.name->is_idle.load(std::memory_order_relaxed);
    phase.budget_ns = row.name->budget_ns.load(std::memory_order_relaxed);
    if (row.totals != nullptr) fill_phase(phase, *row.totals);
    for (const Measure* inclusive : {&measure::total_ns, &measure::allocated_bytes, &measure::freed_bytes}) {
      add_to(parent, *inclusive, inclusive->value(phase));
    }
  }
  return std::move(root.children);
}

void use_recent_extremes(std::vector<PhaseStats>& phases, const TotalsByPath& totals) {
  for (std::vector<PhaseStats>* siblings : sibling_lists(phases)) {
    for (PhaseStats& phase : *siblings) {
      const auto found = totals.find(phase.id);
      if (found == totals.end()) continue;
      if (phase.duration) phase.duration->max_ns = found->second.recent.max_ns;
      set_peaks(phase, found->second.recent);
    }
  }
}

}  // namespace observatory::detail
