// The process-wide list of metrics and their series.
#pragma once

#include <observatory/metrics.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash_index.h"
#include "base/stable_list.h"
#include "recorder/cell_memory.h"

namespace observatory::detail {

/// The key of a handle whose declaration was refused. It records nothing; its problem is already listed.
inline constexpr SeriesKey refused_key = 0xfffffffe;

/// Set in the keys of histograms, whose cells hold a pointer instead of a sum.
inline constexpr SeriesKey histogram_bit = SeriesKey{1} << 62;
inline constexpr SeriesKey one_generation = SeriesKey{1} << 32;

inline std::uint32_t slot_of(SeriesKey key) noexcept { return static_cast<std::uint32_t>(key) / 2; }
inline SeriesKey key_bits_of(std::size_t slot) noexcept { return slot * 2; }

/// What a gauge holds until it is first given a value: a NaN that arithmetic does not produce. It reads as zero.
inline constexpr std::uint64_t unset_gauge_bits = 0x7ff8'0b5e'0b5e'0b5e;

inline constexpr std::size_t bounds_per_step = 4;

struct MetricEntry;
struct PackedLabels;

/// Holds one series. After its removal, a later series of the same family reuses the slot under a new key.
/// Threads: atomics from anywhere, the rest under the registry lock.
struct SeriesSlot : InCellMemory {
  MetricEntry* metric = nullptr;  ///< Never changes.
  std::atomic<SeriesKey> key{0};  ///< Zero while vacant.
  std::atomic<std::uint64_t> hash{0};
  std::atomic<PackedLabels*> packed{nullptr};
  std::atomic<std::uint64_t> gauge_bits{unset_gauge_bits};
  SeriesKey last_key = 0;
  std::uint64_t id = 0;  ///< Rises in the order of first use.
  Labels labels;
  SeriesSlot* next_vacant = nullptr;
  box::Note* box_note = nullptr;
  box::Note* retired_box_note = nullptr;  ///< Under the retired lock.
};

/// What a declaration says of a metric.
struct MetricShape {
  MetricType type = MetricType::counter;
  bool callback = false;
  std::vector<std::string> labels{};
  std::vector<double> bounds{};
};

/// Threads: `name`, `order`, `shape` and `padded_bounds` never change; the rest as in SeriesSlot.
struct MetricEntry {
  std::string name;
  std::uint64_t hash = 0;
  std::size_t order = 0;
  MetricShape shape;
  std::vector<double> padded_bounds;  ///< With infinities after them, so that they can be read a step at a time.
  std::string help;
  Unit unit = Unit::none;
  std::atomic<bool> takes_any_labels{false};  ///< It stands for the metrics past the limit of names.

  std::vector<SeriesSlot*> slots;  ///< Only grows.
  HashIndex<SeriesSlot> by_labels;
  std::atomic<std::size_t> series_count{0};
  std::atomic<std::uint64_t> removals{0};  ///< Odd during one.
  std::atomic<SeriesKey> only_key{0};      ///< Of a metric without labels.
  std::atomic<SeriesKey> overflow_key{0};
  SeriesSlot* oldest_vacant = nullptr;
  SeriesSlot* newest_vacant = nullptr;
  std::size_t vacant_count = 0;
  box::Note* box_note = nullptr;

  Callback* callback = nullptr;  ///< Under the features' lock.
};

inline constinit StableList<MetricEntry> metric_entries;
inline constinit StableList<SeriesSlot> series_slots;
inline constinit std::atomic<std::uint64_t> last_series_id{0};

/// The metric of this name, added if it is new. Null if the name is taken by another kind of metric.
MetricEntry* declare_metric(std::string_view raw_name, MetricOptions options, MetricShape shape);

/// The metric as a snapshot lists it, without series.
Metric describe_metric(const MetricEntry& entry);

/// The key of a metric without labels.
SeriesKey only_series(MetricEntry& metric);

/// A vacant slot of `metric`, which occupy() takes and which stays vacant otherwise. Under the registry lock.
SeriesSlot& vacant_slot(MetricEntry& metric);
SeriesKey occupy(SeriesSlot& slot, Labels labels) noexcept;
void vacate(SeriesSlot& slot) noexcept;

/// The slot of a series that still exists, else null. An unset handle is listed under problems as `what`.
SeriesSlot* live_slot(SeriesKey key, std::string_view what) noexcept;

}  // namespace observatory::detail
