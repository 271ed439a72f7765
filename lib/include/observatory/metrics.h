// Counters, gauges and histograms. Handles with one name share one metric, which lives as long as the process.
#pragma once

#include <observatory/detail/recording.h>
#include <observatory/phase.h>
#include <observatory/snapshot.h>

#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

namespace observatory {

struct MetricOptions {
  std::string_view help{};
  Unit unit = Unit::none;
};

template <class Handle>
class Family;

namespace detail {
struct Callback;
enum class GaugeChange { set, add, raise, lower };

OBS_DETAIL_API SeriesKey declare(MetricType type, std::string_view name, MetricOptions options,
                                 const std::vector<double>& bounds) noexcept;
OBS_DETAIL_HOT_API void change_gauge(SeriesKey key, GaugeChange change, double value) noexcept;
OBS_DETAIL_HOT_API void observe(SeriesKey key, double value) noexcept;
OBS_DETAIL_API Callback* add_callback(std::string_view name, MetricOptions options,
                                      std::function<double()>&& read) noexcept;
OBS_DETAIL_API void remove_callback(Callback* callback) noexcept;
}  // namespace detail

/// A cheap, copyable handle of an exact 64-bit sum that only grows. Threads: any.
class Counter {
 public:
  /// An unset handle, to assign to later.
  constexpr Counter() noexcept = default;
  explicit Counter(std::string_view name, std::string_view help = {}) noexcept : Counter(name, MetricOptions{help}) {}
  Counter(std::string_view name, MetricOptions options) noexcept
      : key_(detail::compiled_in ? detail::declare(type, name, options, {}) : 0) {}

  /// A negative amount is dropped and listed under problems.
  template <class Integer = int, detail::IfInteger<Integer> = 0>
  void add(Integer amount = 1) const noexcept {
    if (!detail::compiled_in) return;
    if (detail::is_negative(amount)) return detail::refuse_negative(key_);
    const auto unsigned_amount = static_cast<std::uint64_t>(+amount);
    if (OBS_DETAIL_LIKELY(detail::try_add(key_, unsigned_amount))) return;
    if (detail::recording()) detail::add_slowly(key_, unsigned_amount);
  }

 private:
  friend class Family<Counter>;
  static constexpr MetricType type = MetricType::counter;

  detail::SeriesKey key_ = 0;
};

/// A cheap, copyable handle of one process-wide number. Threads: any.
class Gauge {
 public:
  /// An unset handle, to assign to later.
  constexpr Gauge() noexcept = default;
  explicit Gauge(std::string_view name, std::string_view help = {}) noexcept : Gauge(name, MetricOptions{help}) {}
  Gauge(std::string_view name, MetricOptions options) noexcept
      : key_(detail::compiled_in ? detail::declare(type, name, options, {}) : 0) {}

  void set(double value) const noexcept { change(detail::GaugeChange::set, value); }
  void add(double amount) const noexcept { change(detail::GaugeChange::add, amount); }
  /// Sets the gauge if `value` is higher, or is the first value it is given.
  void raise_to(double value) const noexcept { change(detail::GaugeChange::raise, value); }
  /// Sets the gauge if `value` is lower, or is the first value it is given.
  void lower_to(double value) const noexcept { change(detail::GaugeChange::lower, value); }

 private:
  friend class Family<Gauge>;
  static constexpr MetricType type = MetricType::gauge;

  void change(detail::GaugeChange how, double value) const noexcept {
    if (detail::compiled_in) detail::change_gauge(key_, how, value);
  }

  detail::SeriesKey key_ = 0;
};

/// A cheap, copyable handle of a distribution. Threads: any.
class Histogram {
 public:
  /// An unset handle, to assign to later.
  constexpr Histogram() noexcept = default;
  /// `bounds` are the buckets' inclusive upper ends, rising. A last bucket up to infinity is implied.
  Histogram(std::string_view name, std::string_view help, const std::vector<double>& bounds) noexcept
      : Histogram(name, MetricOptions{help}, bounds) {}
  Histogram(std::string_view name, MetricOptions options, const std::vector<double>& bounds) noexcept
      : key_(detail::compiled_in ? detail::declare(type, name, options, bounds) : 0) {}

  /// NaN is dropped and listed under problems.
  void observe(double value) const noexcept {
    if (detail::recording()) detail::observe(key_, value);
  }

 private:
  friend class Family<Histogram>;
  static constexpr MetricType type = MetricType::histogram;

  detail::SeriesKey key_ = 0;
};

/// A gauge whose value comes from a function, for as long as this object lives.
/// Threads: `read` runs on each thread that takes a snapshot, so possibly on two at once, and under no lock of
/// the library. The destructor waits for running calls.
class CallbackGauge {
 public:
  OBS_DETAIL_MUST_NAME CallbackGauge(std::string_view name, std::string_view help,
                                     std::function<double()> read) noexcept
      : CallbackGauge(name, MetricOptions{help}, std::move(read)) {}
  OBS_DETAIL_MUST_NAME CallbackGauge(std::string_view name, MetricOptions options,
                                     std::function<double()> read) noexcept
      : callback_(detail::compiled_in ? detail::add_callback(name, options, std::move(read)) : nullptr) {}

  CallbackGauge(const CallbackGauge&) = delete;
  CallbackGauge& operator=(const CallbackGauge&) = delete;
  ~CallbackGauge() {
    if (detail::compiled_in && callback_ != nullptr) detail::remove_callback(callback_);
  }

 private:
  detail::Callback* callback_;
};

}  // namespace observatory

/// OBS_COUNT("name") adds 1 to a counter, OBS_COUNT("name", n) adds n. The name is a string literal.
#define OBS_COUNT(...) OBS_DETAIL_COUNT_FORM(__VA_ARGS__)(count, __VA_ARGS__)

/// As OBS_COUNT, and also charges the innermost open phase.
#define OBS_PHASE_COUNT(...) OBS_DETAIL_COUNT_FORM(__VA_ARGS__)(count_in_phase, __VA_ARGS__)

// Picks by the number of arguments. The amount may itself hold commas, as a template's arguments do.
#define OBS_DETAIL_COUNT_FORM(...)                                                                                \
  OBS_DETAIL_SEVENTH(__VA_ARGS__, OBS_DETAIL_COUNT_N, OBS_DETAIL_COUNT_N, OBS_DETAIL_COUNT_N, OBS_DETAIL_COUNT_N, \
                     OBS_DETAIL_COUNT_N, OBS_DETAIL_COUNT_1, unused)
#define OBS_DETAIL_SEVENTH(a, b, c, d, e, f, seventh, ...) seventh
#define OBS_DETAIL_COUNT_1(function, name) OBS_DETAIL_COUNT_N(function, name, 1U)

#if OBSERVATORY_ENABLED
#define OBS_DETAIL_COUNT_N(function, name, ...)                                  \
  do {                                                                           \
    static ::observatory::detail::Site obs_count_site{OBS_DETAIL_LITERAL(name)}; \
    ::observatory::detail::function(obs_count_site, __VA_ARGS__);                \
  } while (false)
#else
// The dead branch keeps the amount type-checked and its variables used.
#define OBS_DETAIL_COUNT_N(function, name, ...)                             \
  do {                                                                      \
    if (false) {                                                            \
      ::observatory::detail::Site obs_count_site{OBS_DETAIL_LITERAL(name)}; \
      ::observatory::detail::function(obs_count_site, __VA_ARGS__);         \
    }                                                                       \
  } while (false)
#endif
