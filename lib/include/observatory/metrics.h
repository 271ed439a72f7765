// Counters, gauges and histograms. Handles with one name share one metric, which lives as long as the process.
#pragma once

#include <observatory/detail/recording.h>
#include <observatory/phase.h>
#include <observatory/snapshot.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <string_view>
#include <type_traits>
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

/// A mutex of the host's, of any type. Null for none.
struct CallbackLock {
  void* mutex = nullptr;
  bool (*try_lock)(void* mutex) = nullptr;
  void (*unlock)(void* mutex) = nullptr;
};

template <class Mutex>
CallbackLock callback_lock(Mutex& mutex) noexcept {
  return {&mutex, [](void* own) -> bool { return static_cast<Mutex*>(own)->try_lock(); },
          [](void* own) { static_cast<Mutex*>(own)->unlock(); }};
}

OBS_DETAIL_API SeriesKey declare(MetricType type, std::string_view name, MetricOptions options,
                                 const std::vector<double>& bounds) noexcept;
OBS_DETAIL_API void add_slowly(SeriesKey key, std::uint64_t amount) noexcept;
OBS_DETAIL_HOT_API void add_real(SeriesKey key, double amount) noexcept;
OBS_DETAIL_API void refuse_negative(SeriesKey key) noexcept;
OBS_DETAIL_HOT_API void change_gauge(SeriesKey key, GaugeChange change, double value) noexcept;
OBS_DETAIL_HOT_API void observe(SeriesKey key, double value) noexcept;
OBS_DETAIL_API Callback* add_callback(MetricType type, std::string_view name, MetricOptions options,
                                      CallbackLock hosts_lock, std::function<double()>&& read) noexcept;
OBS_DETAIL_API void remove_callback(Callback* callback) noexcept;

/// Keeps a function registered.
class OBS_DETAIL_SWITCHED_CLASS CallbackMetric {
 public:
  CallbackMetric(const CallbackMetric&) = delete;
  CallbackMetric& operator=(const CallbackMetric&) = delete;

 protected:
  CallbackMetric(MetricType type, std::string_view name, MetricOptions options, CallbackLock lock,
                 std::function<double()>&& read) noexcept
      : callback_(compiled_in ? add_callback(type, name, options, lock, std::move(read)) : nullptr) {}
  ~CallbackMetric() {
    if (compiled_in && callback_ != nullptr) remove_callback(callback_);
  }

 private:
  Callback* callback_;
};
}  // namespace detail

/// A cheap, copyable handle of a sum that only grows. Integers are summed exactly, in 64 bits. Threads: any.
class Counter {
 public:
  /// An unset handle, to assign to later.
  constexpr Counter() noexcept = default;
  OBS_DETAIL_SWITCHED explicit Counter(std::string_view name, std::string_view help = {}) noexcept
      : Counter(name, MetricOptions{help}) {}
  OBS_DETAIL_SWITCHED Counter(std::string_view name, MetricOptions options) noexcept
      : key_(detail::compiled_in ? detail::declare(type, name, options, {}) : 0) {}

  /// A negative amount is dropped and listed under problems.
  template <class Integer = int, detail::IfInteger<Integer> = 0>
  OBS_DETAIL_SWITCHED void add(Integer amount = 1) const noexcept {
    if (!detail::compiled_in) return;
    if (detail::is_negative(amount)) return detail::refuse_negative(key_);
    const auto unsigned_amount = static_cast<std::uint64_t>(+amount);
    if (OBS_DETAIL_LIKELY(detail::try_add(key_, unsigned_amount))) return;
    if (detail::recording()) detail::add_slowly(key_, unsigned_amount);
  }

  /// One that is negative or not finite is dropped and listed under problems.
  template <class Real, std::enable_if_t<std::is_floating_point_v<Real>, int> = 0>
  OBS_DETAIL_SWITCHED void add(Real amount) const noexcept {
    if (detail::recording()) detail::add_real(key_, static_cast<double>(amount));
  }

  /// Adds it in seconds.
  template <class Number, class Period>
  OBS_DETAIL_SWITCHED void add(std::chrono::duration<Number, Period> time) const noexcept {
    add(std::chrono::duration<double>(time).count());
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
  OBS_DETAIL_SWITCHED explicit Gauge(std::string_view name, std::string_view help = {}) noexcept
      : Gauge(name, MetricOptions{help}) {}
  OBS_DETAIL_SWITCHED Gauge(std::string_view name, MetricOptions options) noexcept
      : key_(detail::compiled_in ? detail::declare(type, name, options, {}) : 0) {}

  OBS_DETAIL_SWITCHED void set(double value) const noexcept { change(detail::GaugeChange::set, value); }
  OBS_DETAIL_SWITCHED void add(double amount) const noexcept { change(detail::GaugeChange::add, amount); }
  /// Sets the gauge if `value` is higher, or is the first value it is given.
  OBS_DETAIL_SWITCHED void raise_to(double value) const noexcept { change(detail::GaugeChange::raise, value); }
  /// Sets the gauge if `value` is lower, or is the first value it is given.
  OBS_DETAIL_SWITCHED void lower_to(double value) const noexcept { change(detail::GaugeChange::lower, value); }

 private:
  friend class Family<Gauge>;
  static constexpr MetricType type = MetricType::gauge;

  OBS_DETAIL_SWITCHED void change(detail::GaugeChange how, double value) const noexcept {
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
  OBS_DETAIL_SWITCHED Histogram(std::string_view name, std::string_view help,
                                const std::vector<double>& bounds) noexcept
      : Histogram(name, MetricOptions{help}, bounds) {}
  OBS_DETAIL_SWITCHED Histogram(std::string_view name, MetricOptions options,
                                const std::vector<double>& bounds) noexcept
      : key_(detail::compiled_in ? detail::declare(type, name, options, bounds) : 0) {}

  /// NaN is dropped and listed under problems.
  OBS_DETAIL_SWITCHED void observe(double value) const noexcept {
    if (detail::recording()) detail::observe(key_, value);
  }

 private:
  friend class Family<Histogram>;
  static constexpr MetricType type = MetricType::histogram;

  detail::SeriesKey key_ = 0;
};

/// A gauge whose value comes from a function, for as long as this object lives.
/// Threads: `read` runs on each thread that takes a snapshot, so possibly on two at once, and under no lock of
/// the library. The destructor waits for running calls, so pass a mutex that `read` needs instead of locking it there.
class OBS_DETAIL_SWITCHED_CLASS CallbackGauge : detail::CallbackMetric {
 public:
  OBS_DETAIL_MUST_NAME CallbackGauge(std::string_view name, std::string_view help,
                                     std::function<double()> read) noexcept
      : CallbackGauge(name, MetricOptions{help}, std::move(read)) {}
  OBS_DETAIL_MUST_NAME CallbackGauge(std::string_view name, MetricOptions options,
                                     std::function<double()> read) noexcept
      : CallbackMetric(MetricType::gauge, name, options, {}, std::move(read)) {}

  /// `read` runs with `mutex` locked, and this object may be destroyed while it is held. It must outlive this object.
  template <class Mutex>
  OBS_DETAIL_MUST_NAME CallbackGauge(std::string_view name, std::string_view help, Mutex& mutex,
                                     std::function<double()> read) noexcept
      : CallbackGauge(name, MetricOptions{help}, mutex, std::move(read)) {}
  template <class Mutex>
  OBS_DETAIL_MUST_NAME CallbackGauge(std::string_view name, MetricOptions options, Mutex& mutex,
                                     std::function<double()> read) noexcept
      : CallbackMetric(MetricType::gauge, name, options, detail::callback_lock(mutex), std::move(read)) {}
};

/// A counter whose value is a total that the host already keeps, for as long as this object lives.
/// Threads: as CallbackGauge. reset() calls `read` too.
class OBS_DETAIL_SWITCHED_CLASS CallbackCounter : detail::CallbackMetric {
 public:
  OBS_DETAIL_MUST_NAME CallbackCounter(std::string_view name, std::string_view help,
                                       std::function<double()> read) noexcept
      : CallbackCounter(name, MetricOptions{help}, std::move(read)) {}
  OBS_DETAIL_MUST_NAME CallbackCounter(std::string_view name, MetricOptions options,
                                       std::function<double()> read) noexcept
      : CallbackMetric(MetricType::counter, name, options, {}, std::move(read)) {}

  /// `read` runs with `mutex` locked, and this object may be destroyed while it is held. It must outlive this object.
  template <class Mutex>
  OBS_DETAIL_MUST_NAME CallbackCounter(std::string_view name, std::string_view help, Mutex& mutex,
                                       std::function<double()> read) noexcept
      : CallbackCounter(name, MetricOptions{help}, mutex, std::move(read)) {}
  template <class Mutex>
  OBS_DETAIL_MUST_NAME CallbackCounter(std::string_view name, MetricOptions options, Mutex& mutex,
                                       std::function<double()> read) noexcept
      : CallbackMetric(MetricType::counter, name, options, detail::callback_lock(mutex), std::move(read)) {}
};

}  // namespace observatory
