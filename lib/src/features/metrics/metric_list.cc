#include "features/metrics/metric_list.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "base/locks.h"
#include "features/metrics/callbacks.h"
#include "model/counter_value.h"
#include "recorder/registry/metric_table.h"
#include "recorder/registry/problems.h"
#include "recorder/suppress_recording.h"

namespace observatory::detail {
namespace {

constexpr std::size_t series_per_lock = 64;

void fill_series(Series& series, const MetricShape& shape, SeriesKey key, const SeriesTotals& totals) {
  if (shape.type == MetricType::counter) {
    set_mixed_value(series, totals.counter(key), totals.fractions(key));
  } else if (shape.type == MetricType::histogram) {
    series.buckets.resize(shape.bounds.size() + 1, {std::numeric_limits<double>::infinity()});
    for (std::size_t i = 0; i < shape.bounds.size(); ++i) series.buckets[i].le = shape.bounds[i];
    const std::span words = totals.histogram(key, series.buckets.size());
    if (words.empty()) return;
    series.sum = std::bit_cast<double>(words[0]);
    for (std::size_t i = 1; i < words.size(); ++i) series.count += series.buckets[i - 1].count = words[i];
  }
}

/// Appends the live series, up to `last_id`, in some of a metric's slots, for which `list` has room.
void list_series(std::vector<Series>& list, const MetricEntry& entry, std::size_t first, std::size_t count,
                 std::uint64_t last_id, const SeriesTotals& totals) {
  std::array<SeriesKey, series_per_lock> keys{};
  const std::size_t start = list.size();
  // Fresh memory is touched first, so that no page fault falls under the lock.
  list.resize(start + count);
  std::size_t live = 0;
  {
    const std::lock_guard lock(locks->registry);
    for (const SeriesSlot* slot : std::span(entry.slots).subspan(first, count)) {
      const SeriesKey key = slot->key.load(std::memory_order_relaxed);
      if (key == 0 || slot->id > last_id) continue;
      Series& series = list[start + live];
      series.labels = slot->labels;
      series.id = slot->id;
      const std::uint64_t bits = slot->gauge_bits.load(std::memory_order_relaxed);
      series.value = bits == unset_gauge_bits ? 0 : std::bit_cast<double>(bits);
      keys[live++] = key;
    }
  }
  list.resize(start + live);
  for (std::size_t i = 0; i < live; ++i) fill_series(list[start + i], entry.shape, keys[i], totals);
}

Metric list_metric(const MetricEntry& entry, const SeriesTotals& totals) {
  // A series that is removed and made again meanwhile could be met in two slots, so later ones wait for next time.
  const std::uint64_t last_id = last_series_id;
  Metric metric = describe_metric(entry);
  const std::size_t slots = [&] {
    const std::lock_guard lock(locks->registry);
    return entry.slots.size();
  }();
  metric.series.reserve(slots);
  for (std::size_t first = 0; first < slots; first += series_per_lock) {
    list_series(metric.series, entry, first, std::min(series_per_lock, slots - first), last_id, totals);
  }
  if (!std::ranges::is_sorted(metric.series, {}, &Series::id)) std::ranges::sort(metric.series, {}, &Series::id);
  return metric;
}

CallbackValues live_callbacks(WhichCallbacks which) {
  const SuppressRecording suppress;
  CallbackValues readings;
  for (std::size_t i = 0, count = metric_entries.size(); i < count; ++i) {
    MetricEntry& entry = metric_entries[i];
    const bool is_wanted = which == WhichCallbacks::all || entry.shape.type == MetricType::counter;
    if (entry.shape.callback && is_wanted && can_read_callback(entry)) readings.push_back({i, &entry, read_callback});
  }
  return readings;
}

}  // namespace

void read_on_this_thread(std::span<CallbackReading> readings) noexcept {
  for (CallbackReading& reading : readings) {
    reading.stuck = is_callback_stuck(*reading.metric);
    if (!reading.stuck) reading.value = read_callback(*reading.metric);
  }
}

CallbackValues read_callbacks(WhichCallbacks which, const CallbackReader& reader) {
  CallbackValues readings = live_callbacks(which);
  reader(readings);
  const SuppressRecording suppress;
  for (const CallbackReading& reading : readings) {
    if (!reading.stuck) continue;
    mark_callback_stuck(*reading.metric);
    record_problem(ProblemKind::callback_stuck, reading.metric->name);
  }
  std::erase_if(readings, [](const CallbackReading& reading) { return !reading.value; });
  return readings;
}

std::vector<Metric> list_metrics(const SeriesTotals& totals, const CallbackValues& callbacks) {
  const std::size_t count = metric_entries.size();
  std::vector<Metric> metrics;
  metrics.reserve(count);
  auto callback = callbacks.begin();
  for (std::size_t i = 0; i < count; ++i) {
    const MetricEntry& entry = metric_entries[i];
    if (!entry.shape.callback) {
      metrics.push_back(list_metric(entry, totals));
      // One without labels gets its series a moment after it is declared.
      if (entry.shape.labels.empty() && metrics.back().series.empty()) {
        fill_series(metrics.back().series.emplace_back(), entry.shape, 0, totals);
      }
    } else if (callback != callbacks.end() && callback->place == i) {
      metrics.push_back(describe_metric(entry));
      Series& series = metrics.back().series.emplace_back(Series{.value = (callback++)->value.value_or(0)});
      if (entry.shape.type == MetricType::counter) set_fractional_value(series, series.value);
    }
  }
  return metrics;
}

}  // namespace observatory::detail
