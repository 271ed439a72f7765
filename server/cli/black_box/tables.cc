#include "black_box/tables.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "model/counter_value.h"
#include "model/duration_bins.h"
#include "model/overflow.h"
#include "model/saturation.h"

namespace observatory::cli {
namespace {

// Limits::depth allows 80, and (overflow) rows go below that.
constexpr std::size_t deepest_path = 90;
// What a gauge holds until it is first given a value.
constexpr std::uint64_t unset_gauge = 0x7ff8'0b5e'0b5e'0b5e;

struct BoxMetric {
  Metric metric{};
  std::vector<std::uint64_t> bounds{};
};

/// In the order declared.
using BoxMetrics = std::map<std::uint64_t, BoxMetric>;

template <class Enum>
Enum checked_enum(std::uint64_t word, Enum last) {
  if (word > static_cast<std::uint64_t>(last)) box_is_damaged("a metric's type or unit is not valid");
  return static_cast<Enum>(word);
}

BoxMetrics read_metrics(const BoxNotes& notes) {
  BoxMetrics metrics;
  notes.for_each(box::NoteKind::metric, [&](NoteFields fields, std::uint64_t /*word*/) {
    BoxMetric& entry = metrics[fields.word()];
    entry.metric = {fields.text(), checked_enum(fields.word(), MetricType::histogram)};
    entry.metric.unit = checked_enum(fields.word(), Unit::seconds);
    entry.metric.help = fields.text();
    entry.bounds = fields.array();
  });
  return metrics;
}

void fill_histogram(Series& series, const std::vector<std::uint64_t>& bounds, const SeriesSums& sums) {
  series.sum = sums.real;
  for (std::size_t i = 0; i <= bounds.size(); ++i) {
    const double le = i < bounds.size() ? std::bit_cast<double>(bounds[i]) : std::numeric_limits<double>::infinity();
    series.buckets.push_back({le, i < sums.counts.size() ? sums.counts[i] : 0});
    series.count = detail::saturating_sum(series.count, series.buckets.back().count);
  }
}

/// Gives the metric of each slot that is in use.
std::map<std::uint32_t, std::uint64_t> add_series(BoxImage& image, const BoxNotes& notes, BoxSums& sums,
                                                  BoxMetrics& metrics) {
  std::map<std::uint32_t, std::uint64_t> in_phases;
  for (const auto& [id, path] : sums.paths) {
    for (const auto& [slot, amount] : path.counters) in_phases[slot] = detail::saturating_sum(in_phases[slot], amount);
  }
  std::map<std::uint32_t, std::uint64_t> metric_of_slot;
  std::size_t buckets_left = box::file_bytes / sizeof(std::uint64_t);
  notes.for_each(box::NoteKind::series, [&](NoteFields fields, std::uint64_t /*word*/) {
    const std::uint64_t key = fields.word();
    Series series{.id = fields.word()};
    const auto found = metrics.find(fields.word());
    if (found == metrics.end()) box_is_damaged("a series has no metric");
    auto& [metric, bounds] = found->second;
    const std::uint64_t gauge = fields.word();
    std::vector<Label> labels;
    while (fields.has_more()) labels.push_back({fields.text(), fields.text()});
    if (!labels.empty()) series.labels = Labels(std::move(labels));
    const SeriesSums& own = sums.series[key];
    if (metric.type == MetricType::counter) {
      detail::set_mixed_value(series, detail::saturating_sum(own.whole, in_phases[slot_in_key(key)]),
                              checked_amount(std::bit_cast<std::uint64_t>(own.real)));
    } else if (metric.type == MetricType::histogram) {
      if (bounds.size() > std::exchange(buckets_left, buckets_left - bounds.size()))
        box_is_damaged("it has too many buckets");
      fill_histogram(series, bounds, own);
    } else if (const std::uint64_t bits = image.word(gauge); bits != unset_gauge) {
      series.value = std::bit_cast<double>(bits);
    }
    metric_of_slot[slot_in_key(key)] = found->first;
    metric.series.push_back(std::move(series));
  });
  return metric_of_slot;
}

void fill_durations(PhaseStats& phase, const PathSums& sums) {
  if (sums.bins.empty()) return;
  DurationStats& duration = phase.duration.emplace();
  duration.sum_ns = sums.duration_ns;
  duration.max_ns = sums.max_ns;
  for (const auto& [bin, count] : sums.bins) duration.buckets.push_back({detail::bin_le_ns(bin), count});
  detail::summarize(duration);
}

void add_memory(PhaseStats& phase, double allocated_bytes, double freed_bytes) {
  if (allocated_bytes + freed_bytes == 0) return;
  if (!phase.memory) phase.memory.emplace();
  phase.memory->allocated_bytes += allocated_bytes;
  phase.memory->freed_bytes += freed_bytes;
}

}  // namespace

BoxPaths read_paths(const BoxNotes& notes) {
  BoxPaths paths;
  notes.for_each(box::NoteKind::path, [&](NoteFields fields, std::uint64_t sampled_ns) {
    BoxPath& path = paths[fields.word()];
    path = {fields.word(), fields.text(), fields.word(), sampled_ns, fields.has_more() && fields.word() != 0};
  });
  for (auto& [id, path] : paths) {
    if (id == 0) continue;
    path.depth = path_in(paths, path.parent).depth + 1;
    if (path.parent >= id || path.depth > deepest_path) box_is_damaged("its paths make no tree");
  }
  return paths;
}

const BoxPath& path_in(const BoxPaths& paths, std::uint64_t id) {
  const auto found = paths.find(id);
  if (found == paths.end()) box_is_damaged("a path has no name");
  return found->second;
}

void fill_sums(BoxImage& image, const BoxNotes& notes, const BoxPaths& paths, BoxSums sums, Snapshot& snapshot) {
  BoxMetrics metrics = read_metrics(notes);
  const std::map<std::uint32_t, std::uint64_t> metric_of_slot = add_series(image, notes, sums, metrics);
  for (const auto& [id, recorded] : sums.paths) path_in(paths, id);
  // Children come before their parents, and later siblings first.
  std::map<std::uint64_t, PhaseStats> phases;
  // NOLINTNEXTLINE(modernize-loop-convert): Clang 14 cannot compile libstdc++'s views.
  for (auto entry = paths.rbegin(); entry != paths.rend(); ++entry) {
    const auto& [id, path] = *entry;
    const PathSums& own = sums.paths[id];
    PhaseStats phase = std::move(phases[id]);
    std::ranges::reverse(phase.children);
    phase.self_ns = own.self_ns + static_cast<double>(path.sampled_ns);
    if (id == 0) {
      snapshot.outside_ns = phase.self_ns;
      snapshot.phases = std::move(phase.children);
      break;
    }
    std::map<std::uint64_t, std::uint64_t> counters;
    for (const auto& [slot, amount] : own.counters) {
      if (amount != 0 && metric_of_slot.contains(slot)) counters[metric_of_slot.at(slot)] = amount;
    }
    if (phase.self_ns + own.calls == 0 && own.open == 0 && counters.empty() && phase.children.empty()) continue;
    for (const auto& [number, amount] : counters) {
      phase.counters.push_back({metrics[number].metric.name, static_cast<double>(amount)});
    }
    phase.name = path.name;
    phase.id = static_cast<std::uint32_t>(id);
    phase.overflow = path.name == detail::overflow_text;
    phase.calls = detail::saturated(own.calls);
    phase.open = own.open;
    phase.total_ns += phase.self_ns;
    phase.budget_ns = path.budget_ns;
    phase.idle = path.is_idle;
    phase.over_budget_calls = detail::saturated(own.over_budget_calls);
    fill_durations(phase, own);
    add_memory(phase, own.allocated_bytes, own.freed_bytes);
    PhaseStats& parent = phases[path.parent];
    parent.total_ns += phase.total_ns;
    if (phase.memory) add_memory(parent, phase.memory->allocated_bytes, phase.memory->freed_bytes);
    parent.children.push_back(std::move(phase));
  }
  for (auto& [number, entry] : metrics) {
    std::ranges::sort(entry.metric.series, {}, &Series::id);
    snapshot.metrics.push_back(std::move(entry.metric));
  }
}

}  // namespace observatory::cli
