// Gives each number of the metrics a slot, and builds the metrics again from the slots' values.
#pragma once

#include <observatory/snapshot.h>

#include <optional>
#include <string>
#include <unordered_map>

#include "history/cells.h"

namespace observatory::server_detail::history {

/// The slots that hold one value's time series.
struct Trend {
  Slot value = 0;
  std::optional<Slot> present{};   ///< While this slot is zero, there is no value.
  bool packed = false;             ///< The slot holds a double.
  std::optional<Slot> fraction{};  ///< Holds a double to add.
};

/// Threads: one at a time.
class MetricCells {
 public:
  explicit MetricCells(std::pmr::memory_resource* memory)
      : cells(memory), memory_(memory), families_(memory), series_(memory) {}

  /// Sets the slots of the sample that `cells` has begun.
  void sample(const std::vector<Metric>& metrics, std::uint64_t now_ms);
  /// The metrics when `cells` had these values.
  [[nodiscard]] std::vector<Metric> metrics(const Values& values) const;
  /// Of a series, or of the sum over a counter's or a histogram's series. A histogram's buckets have the ids
  /// after its own.
  [[nodiscard]] std::optional<Trend> trend(std::uint64_t id) const;

  /// Forgets the series that no sample since `first_ms` had.
  void forget_before(std::uint64_t first_ms);

  Cells cells;

 private:
  struct Family {
    explicit Family(std::pmr::memory_resource* memory) : name(memory), help(memory), bounds(memory), buckets(memory) {}

    std::size_t order = 0;
    std::pmr::string name;
    std::pmr::string help;
    MetricType type = MetricType::counter;
    Unit unit = Unit::none;
    Slot total = 0;  ///< This, `fraction` and `buckets` sum its series' growth, so removing one takes nothing away.
    std::optional<Slot> fraction;
    std::pmr::vector<double> bounds;
    std::pmr::vector<Slot> buckets;
  };

  struct SeriesSlots {
    explicit SeriesSlots(std::pmr::memory_resource* memory) : labels(memory), histogram(memory) {}

    const Family* family = nullptr;
    std::uint64_t order = 0;
    std::uint64_t seen_ms = 0;
    std::uint64_t id = 0;     ///< Series::id.
    std::pmr::string labels;  ///< Names and values, each followed by NUL.
    Slot value = 0;
    Slot present = 0;
    std::optional<Slot> fraction;      ///< What a counter from a host's own registry has beyond a whole number.
    std::pmr::vector<Slot> histogram;  ///< Each bucket, then the sum.
  };

  Family& family_of(const Metric& metric);
  SeriesSlots& slots_of(const Family& family, const Series& series, TrendId id);
  /// Gives the growth of its fraction.
  double sample(const Family& family, const Series& series, SeriesSlots& member);
  [[nodiscard]] double previous_fraction(std::optional<Slot> slot) const;
  void set_fraction(std::optional<Slot>& slot, double fraction);
  [[nodiscard]] std::optional<Trend> bucket_trend(std::uint64_t id) const;

  std::pmr::memory_resource* memory_;
  std::pmr::unordered_map<std::uint64_t, Family> families_;
  std::pmr::unordered_map<std::uint64_t, SeriesSlots> series_;
  std::uint64_t made_ = 0;
  std::size_t live_ = 0;
  std::size_t most_buckets_ = 0;
};

}  // namespace observatory::server_detail::history
