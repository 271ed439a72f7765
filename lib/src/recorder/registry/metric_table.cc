#include "recorder/registry/metric_table.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <memory>
#include <mutex>

#include "base/locks.h"
#include "base/utf8.h"
#include "model/overflow.h"
#include "recorder/box/notes.h"
#include "recorder/registry/copy_number.h"
#include "recorder/registry/limits.h"
#include "recorder/registry/problems.h"

namespace observatory::detail {
namespace {

constexpr std::size_t max_help_bytes = 4096;

// A gauge write that races with remove() lands in the slot a moment late, so a slot waits behind this many others
// before it is used again.
constexpr std::size_t vacant_slots_held_back = 64;

constinit HashIndex<MetricEntry> metric_index;

MetricEntry* find_metric(std::string_view name) noexcept {
  return metric_index.find(std::hash<std::string_view>{}(name),
                           [&](const MetricEntry& metric) { return metric.name == name; });
}

void note_metric(MetricEntry& metric) noexcept {
  // Only its process can ask a callback.
  if (metric.shape.callback) return;
  box::write_note(metric.box_note, box::NoteKind::metric, [&](box::Fields& fields) {
    fields.word(metric.order).text(metric.name).word(static_cast<std::uint64_t>(metric.shape.type));
    fields.word(static_cast<std::uint64_t>(metric.unit)).text(metric.help).array(metric.shape.bounds);
  });
}

MetricEntry& add_metric(std::string_view name, MetricShape shape) {
  auto metric = std::make_unique<MetricEntry>();
  metric->name = name;
  metric->hash = std::hash<std::string_view>{}(name);
  metric->order = metric_entries.size();
  metric->shape = std::move(shape);
  if (!metric->shape.bounds.empty()) {
    metric->padded_bounds = metric->shape.bounds;
    metric->padded_bounds.insert(metric->padded_bounds.end(), bounds_per_step - 1,
                                 std::numeric_limits<double>::infinity());
  }
  metric_index.reserve_one();
  return metric_entries.append(std::move(metric), [](MetricEntry& added) {
    note_metric(added);
    metric_index.insert(added);
  });
}

void put_bounds_in_order(std::string_view name, std::vector<double>& bounds) {
  if (!bounds.empty() && std::isinf(bounds.back()) && bounds.back() > 0) bounds.pop_back();
  const std::size_t given = bounds.size();
  std::erase_if(bounds, [](double bound) { return !std::isfinite(bound); });
  const bool sorted = std::is_sorted(bounds.begin(), bounds.end());
  std::sort(bounds.begin(), bounds.end());
  bounds.erase(std::unique(bounds.begin(), bounds.end()), bounds.end());
  if (!sorted || bounds.size() != given) record_problem(ProblemKind::bad_bounds, name);
}

/// Whether records declared as `shape` can go to `metric`.
bool fits(const MetricEntry& metric, const MetricShape& shape) noexcept {
  if (metric.shape.type != shape.type || metric.shape.callback != shape.callback) {
    record_problem(ProblemKind::metric_conflict, metric.name, "as another type, whose records are dropped");
    return false;
  }
  if (metric.shape.labels != shape.labels) {
    record_problem(ProblemKind::metric_conflict, metric.name, "with other labels, whose records are dropped");
    return false;
  }
  if (metric.shape.bounds != shape.bounds) {
    record_problem(ProblemKind::metric_conflict, metric.name, "with other bounds, and the first ones are used");
  }
  return true;
}

MetricEntry* overflow_metric(std::string_view name, const MetricShape& shape) {
  record_problem(ProblemKind::name_limit, name);
  if (shape.callback) return nullptr;
  const auto type = static_cast<std::size_t>(shape.type);
  constexpr std::array<std::string_view, 3> names{overflow_text, "(overflow gauge)", "(overflow histogram)"};
  MetricEntry* metric = find_metric(names[type]);
  if (metric == nullptr) metric = &add_metric(names[type], {shape.type});
  if (!fits(*metric, {shape.type})) return nullptr;
  metric->takes_any_labels.store(true, std::memory_order_relaxed);
  return metric;
}

void apply_options(MetricEntry& metric, MetricOptions options) {
  if (metric.help.empty() && !options.help.empty()) {
    std::string help(std::min(options.help.size() * 3, max_help_bytes), '\0');
    help.resize(clean_into(help, options.help).size());
    metric.help = std::move(help);
    note_metric(metric);
  }
  if (metric.unit == Unit::none && options.unit != Unit::none) {
    metric.unit = options.unit;
    note_metric(metric);
  }
  if (options.unit != Unit::none && options.unit != metric.unit) {
    record_problem(ProblemKind::metric_conflict, metric.name, "with another unit, and the first one is used");
  }
}

void push_vacant(SeriesSlot& slot, bool first) noexcept {
  MetricEntry& metric = *slot.metric;
  slot.next_vacant = first ? metric.oldest_vacant : nullptr;
  if (metric.vacant_count++ == 0) {
    metric.oldest_vacant = metric.newest_vacant = &slot;
  } else if (first) {
    metric.oldest_vacant = &slot;
  } else {
    metric.newest_vacant = metric.newest_vacant->next_vacant = &slot;
  }
}

}  // namespace

MetricEntry* declare_metric(std::string_view raw_name, MetricOptions options, MetricShape shape) {
  const CleanText clean = CleanText::name(raw_name);
  const std::string_view name = clean.view();
  put_bounds_in_order(name, shape.bounds);

  const std::lock_guard lock(locks->registry);
  MetricEntry* metric = find_metric(name);
  if (metric == nullptr && metric_entries.size() >= limits.names) return overflow_metric(name, shape);
  if (metric == nullptr) {
    metric = &add_metric(name, std::move(shape));
  } else if (!fits(*metric, shape)) {
    return nullptr;
  }
  apply_options(*metric, options);
  return metric;
}

Metric describe_metric(const MetricEntry& entry) {
  Metric metric{entry.name, entry.shape.type};
  const std::lock_guard lock(locks->registry);
  metric.help = entry.help;
  metric.unit = entry.unit;
  return metric;
}

SeriesKey only_series(MetricEntry& metric) {
  // Acquire pairs with the release below.
  if (const SeriesKey key = metric.only_key.load(std::memory_order_acquire)) return key;
  const std::lock_guard lock(locks->registry);
  if (metric.only_key.load(std::memory_order_relaxed) == 0) {
    metric.only_key.store(occupy(vacant_slot(metric), {}), std::memory_order_release);
  }
  return metric.only_key.load(std::memory_order_relaxed);
}

SeriesSlot& vacant_slot(MetricEntry& metric) {
  const bool never_used = metric.vacant_count > 0 && metric.oldest_vacant->id == 0;
  if (!never_used && metric.vacant_count <= vacant_slots_held_back) {
    if (metric.slots.size() == metric.slots.capacity()) metric.slots.reserve(metric.slots.size() * 2 + 1);
    auto slot = std::make_unique<SeriesSlot>();
    slot->metric = &metric;
    slot->last_key = key_bits_of(series_slots.size()) | first_series_generation() * one_generation |
                     (metric.shape.type == MetricType::histogram ? histogram_bit : 0);
    series_slots.append(std::move(slot), [&](SeriesSlot& added) {
      metric.slots.push_back(&added);
      push_vacant(added, true);
    });
  }
  return *metric.oldest_vacant;
}

SeriesKey occupy(SeriesSlot& slot, Labels labels) noexcept {
  MetricEntry& metric = *slot.metric;
  metric.oldest_vacant = slot.next_vacant;
  --metric.vacant_count;
  // Generations wrap below the histogram bit, and skip zero so that no key is zero.
  constexpr SeriesKey generations = histogram_bit - one_generation;
  const SeriesKey next = ((slot.last_key & generations) + one_generation) & generations;
  slot.last_key = (slot.last_key & ~generations) | std::max(next, one_generation);
  slot.id = ++last_series_id;
  slot.labels = std::move(labels);
  slot.gauge_bits.store(unset_gauge_bits, std::memory_order_relaxed);
  box::write_note(slot.box_note, box::NoteKind::series, [&](box::Fields& fields) {
    fields.word(slot.last_key).word(slot.id).word(metric.order).address(&slot.gauge_bits);
    for (const Label& label : slot.labels) fields.text(label.name).text(label.value);
  });
  slot.key.store(slot.last_key, std::memory_order_release);  // Pairs with the acquire of each look-up.
  return slot.last_key;
}

void vacate(SeriesSlot& slot) noexcept {
  slot.key.store(0, std::memory_order_relaxed);
  slot.labels = {};
  box::empty_note(slot.box_note, box::NoteKind::series);
  push_vacant(slot, false);
}

SeriesSlot* live_slot(SeriesKey key, std::string_view what) noexcept {
  if (key == 0) record_problem(ProblemKind::unset_handle, what);
  if (key == 0 || slot_of(key) >= series_slots.size()) return nullptr;
  SeriesSlot& slot = series_slots[slot_of(key)];
  return slot.key.load(std::memory_order_acquire) == key ? &slot : nullptr;  // Pairs with the release in occupy().
}

}  // namespace observatory::detail
