// What metrics.h calls when its inline paths miss, and for gauges and histograms.
#include <observatory/metrics.h>

#include <atomic>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "features/metrics/series_cells.h"
#include "features/metrics/start_metrics.h"
#include "recorder/observers.h"
#include "recorder/registry/metric_table.h"
#include "recorder/registry/problems.h"
#include "recorder/signal_handlers.h"
#include "recorder/suppress_recording.h"
#include "recorder/threads.h"

namespace observatory::detail {
namespace {

[[gnu::always_inline]] inline SeriesCell& cached_cell(SeriesKey key) noexcept {
  return *reinterpret_cast<SeriesCell*>(obs_detail_cached_cell(key));
}

/// This thread's cell for a series that still exists, else null.
SeriesCell* claim(SeriesKey key, std::string_view what) noexcept {
  if (SeriesCell* cell = find_cell(current_state(), key)) return cell;
  const SeriesSlot* slot = live_slot(key, what);
  ThreadState* thread = slot == nullptr ? nullptr : ready_thread_for(slot->metric->name);
  if (thread == nullptr || !may_allocate_for(slot->metric->name)) return nullptr;
  const SuppressRecording suppress;
  return unless_out_of_memory<SeriesCell*>(nullptr, [&] { return &claim_cell(*thread, key); });
}

/// Zero if the counter cannot be declared just now.
SeriesKey key_of_site(Site& site) noexcept {
  // Acquire pairs with the release below.
  SeriesKey key = __atomic_load_n(&site.id, __ATOMIC_ACQUIRE);
  if (key == refused_key || (key != 0 && live_slot(key, "Counter") != nullptr)) return key;
  if (SuppressRecording::active()) count_dropped_record(name_of(site));
  if (SuppressRecording::active() || !may_allocate_for(name_of(site))) return 0;
  const SuppressRecording suppress;
  start_metrics();
  key = unless_out_of_memory(SeriesKey{0}, [&] {
    MetricEntry* metric = declare_metric(name_of(site), {}, {});
    return metric == nullptr ? refused_key : only_series(*metric);
  });
  if (key != 0) __atomic_store_n(&site.id, key, __ATOMIC_RELEASE);
  return key;
}

[[gnu::noinline]] void add_to_phase_slowly(Site& site, std::uint64_t amount) noexcept {
  const SeriesKey key = key_of_site(site);
  ThreadState* thread = key == 0 || key == refused_key ? nullptr : ready_thread_for(name_of(site));
  if (thread == nullptr) return;
  const SuppressRecording suppress;
  Node& node = *thread->top.get()->node.get();
  try_allocating([&] {
    CounterCell* cell = node.ensure_counter(key, name_of(site));
    if (cell == nullptr) return;
    cell->value.add(amount);
    try_log(*thread, LogEvent::count, key, amount);
  });
}

void record_series_problem(ProblemKind kind, SeriesKey key, std::string_view what) noexcept {
  if (const SeriesSlot* slot = live_slot(key, what)) record_problem(kind, slot->metric->name);
}

/// How many of the padded bounds are below `value`. The store to its bucket holds up later loads until this is known,
/// so up to 32 are compared at once rather than one after another. No branch depends on the value.
[[gnu::always_inline]] inline std::size_t bucket_of(const double* bounds, std::size_t count, double value) noexcept {
  using Doubles = double __attribute__((vector_size(16), aligned(8)));
  using Counts = std::int64_t __attribute__((vector_size(16)));
  const double* first = bounds;
  while (count > 32) [[unlikely]] {
      const std::size_t half = count / 8 * 4;
      first += first[half - 1] < value ? half : 0;
      count -= half;
    }
  Counts even{};
  Counts odd{};
  const Doubles values{value, value};
  for (const double* next = first; next < first + count; next += bounds_per_step) {
    even -= *reinterpret_cast<const Doubles*>(next) < values;
    odd -= *reinterpret_cast<const Doubles*>(next + 2) < values;
  }
  even += odd;
  return static_cast<std::size_t>(first - bounds + even[0] + even[1]);
}

[[gnu::always_inline]] inline void observe_in(const SeriesCell& cell, double value) noexcept {
  const std::span words = reinterpret_cast<Block<Sum>*>(cell.value.load(std::memory_order_relaxed))->items();
  const auto* bounds = reinterpret_cast<const double*>(words[HistogramWords::bounds].get());
  Sum& sum = words[HistogramWords::sum];
  sum.set(std::bit_cast<std::uint64_t>(std::bit_cast<double>(sum.get()) + value));
  const std::span counts = words.subspan(HistogramWords::first_count);
  counts[bucket_of(bounds, counts.size() - 1, value)].add(1);
}

[[gnu::noinline]] void observe_slowly(SeriesKey key, double value) noexcept {
  if (std::isnan(value)) return record_series_problem(ProblemKind::nan_value, key, "Histogram");
  if (const SeriesCell* cell = claim(key, "Histogram")) observe_in(*cell, value);
}

double changed_gauge(std::uint64_t bits, GaugeChange change, double value) noexcept {
  if (bits == unset_gauge_bits) return value;
  const auto old = std::bit_cast<double>(bits);
  if (change == GaugeChange::add) return old + value;
  return change == GaugeChange::raise ? std::fmax(old, value) : std::fmin(old, value);
}

}  // namespace

SeriesKey declare(MetricType type, std::string_view name, MetricOptions options,
                  const std::vector<double>& bounds) noexcept {
  if (is_reentered(name)) return refused_key;
  const SuppressRecording suppress;
  start_metrics();
  return unless_out_of_memory(refused_key, [&] {
    MetricEntry* metric = declare_metric(name, options, {type, false, {}, bounds});
    return metric == nullptr ? refused_key : only_series(*metric);
  });
}

void add_slowly(SeriesKey key, std::uint64_t amount) noexcept {
  if (SeriesCell* cell = claim(key, "Counter")) add_as_owner(cell->value, amount);
}

void add_real(SeriesKey key, double amount) noexcept {
  if (amount < 0) return refuse_negative(key);
  if (!std::isfinite(amount)) return record_series_problem(ProblemKind::nan_value, key, "Counter");
  SeriesCell* cell = &cached_cell(key);
  if (cell->key.load(std::memory_order_relaxed) != key) cell = claim(key, "Counter");
  if (cell == nullptr) return;
  // The whole part goes where it stays exact, which also keeps the sum of the rest small and so precise.
  const std::int64_t whole = amount < 0x1p63 ? static_cast<std::int64_t>(amount) : 0;
  add_as_owner(cell->value, static_cast<std::uint64_t>(whole));
  Sum& rest = fraction_beside(*cell, key);
  rest.set(std::bit_cast<std::uint64_t>(std::bit_cast<double>(rest.get()) + (amount - static_cast<double>(whole))));
}

extern "C" OBS_DETAIL_API void obs_detail_add_slowly(Site* site, std::uint64_t amount) noexcept {
  if (const SeriesKey key = key_of_site(*site)) add_slowly(key, amount);
}

// Inline code comes here for every count inside a Capture, since those are logged.
extern "C" [[gnu::hot]] OBS_DETAIL_API void obs_detail_add_to_phase(ThreadCells* cells, Site* site,
                                                                    std::uint64_t amount) noexcept {
  auto& thread = *static_cast<ThreadState*>(cells);
  if (!is_ready(thread)) [[unlikely]]
    return add_to_phase_slowly(*site, amount);
  const SeriesKey key = OBS_DETAIL_GET(site->id);
  Node& node = *thread.top.get()->node.get();
  CounterCell* cell = &node.counters;
  while (cell != nullptr && cell->key.get() != key) cell = cell->next.get();
  if (cell == nullptr || !try_log_quickly(thread, LogEvent::count, key, amount)) [[unlikely]]
    return add_to_phase_slowly(*site, amount);
  cell->value.add(amount);
}

void refuse_negative(SeriesKey key) noexcept {
  if (recording()) record_series_problem(ProblemKind::negative_add, key, "Counter");
}

extern "C" OBS_DETAIL_API void obs_detail_refuse_negative(const Site* site) noexcept {
  if (recording()) record_problem(ProblemKind::negative_add, name_of(*site));
}

void change_gauge(SeriesKey key, GaugeChange change, double value) noexcept {
  SeriesSlot* slot = live_slot(key, "Gauge");
  if (slot == nullptr) return;
  std::atomic<std::uint64_t>& bits = slot->gauge_bits;
  if (change == GaugeChange::set) return bits.store(std::bit_cast<std::uint64_t>(value), std::memory_order_relaxed);
  if (std::isnan(value)) return record_problem(ProblemKind::nan_value, slot->metric->name);
  std::uint64_t old = bits.load(std::memory_order_relaxed);
  for (;;) {
    const auto fresh = std::bit_cast<std::uint64_t>(changed_gauge(old, change, value));
    if (fresh == old || bits.compare_exchange_weak(old, fresh, std::memory_order_relaxed)) return;
  }
}

void observe(SeriesKey key, double value) noexcept {
  const SeriesCell& cell = cached_cell(key);
  if (std::isnan(value) || cell.key.load(std::memory_order_relaxed) != key) [[unlikely]]
    return observe_slowly(key, value);
  observe_in(cell, value);
}

}  // namespace observatory::detail
