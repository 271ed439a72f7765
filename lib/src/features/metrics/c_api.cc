// This feature's functions of c.h.
#include <observatory/c.h>
#include <observatory/observatory.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "recorder/c_text.h"
#include "recorder/registry/problems.h"

#if OBSERVATORY_ENABLED

namespace obs = observatory;
using obs::detail::view_of;

namespace {

obs::MetricOptions options_from_c(const char* help, obs_unit unit) noexcept {
  return {view_of(help), unit == OBS_UNIT_BYTES     ? obs::Unit::bytes
                         : unit == OBS_UNIT_SECONDS ? obs::Unit::seconds
                                                    : obs::Unit::none};
}

obs::detail::SeriesKey declare_from_c(obs::MetricType type, const char* name, const char* help, obs_unit unit,
                                      const std::vector<double>& bounds = {}) noexcept {
  return obs::detail::declare(type, view_of(name), options_from_c(help, unit), bounds);
}

/// False if memory ran out.
bool copy_bounds(const char* name, const double* bounds, std::size_t count, std::vector<double>& list) noexcept {
  if (bounds == nullptr && count != 0) {
    obs::detail::record_problem(obs::detail::ProblemKind::bad_bounds, view_of(name));
    return true;
  }
  return count <= list.max_size() && obs::detail::try_allocating([&] { list.assign(bounds, bounds + count); });
}

void* declare_family_from_c(obs::MetricType type, const char* name, obs::MetricOptions options,
                            const char* const* labels, std::size_t count,
                            const std::vector<double>& bounds = {}) noexcept {
  std::vector<std::string> list;
  const bool copied = obs::detail::try_allocating([&] {
    // One too many is enough to be refused.
    list.resize(labels == nullptr ? 0 : std::min(count, obs::detail::max_labels + 1));
    for (std::size_t i = 0; i < list.size(); ++i) list[i] = view_of(labels[i]);
  });
  return copied ? obs::detail::declare_family(type, view_of(name), options, list, bounds) : nullptr;
}

/// Calls series_of() or remove_series(), which refuse a wrong count. A null array has no values.
template <auto use>
auto with_values_from_c(void* family, const char* const* values, std::size_t count) noexcept {
  std::array<obs::LabelValue, obs::detail::max_labels> list;
  if (values == nullptr) count = 0;
  std::copy_n(values, std::min(count, list.size()), list.begin());
  return use(static_cast<obs::detail::MetricEntry*>(family), list.data(), count);
}

obs_callback add_callback_from_c(obs::MetricType type, const char* name, obs::MetricOptions options, obs_reader* reader,
                                 void* data) noexcept {
  // Two pointers need no allocation. An empty function is listed as a callback that fails.
  std::function<double()> read;
  if (reader != nullptr) read = [reader, data] { return reader(data); };
  return {obs::detail::add_callback(type, view_of(name), options, {}, std::move(read))};
}

}  // namespace

obs_counter obs_make_counter(const char* name, const char* help, obs_unit unit) noexcept {
  return {declare_from_c(obs::MetricType::counter, name, help, unit)};
}

void obs_counter_add(obs_counter counter, double amount) noexcept {
  if (obs::detail::recording()) obs::detail::add_real(counter.key, amount);
}

obs_gauge obs_make_gauge(const char* name, const char* help, obs_unit unit) noexcept {
  return {declare_from_c(obs::MetricType::gauge, name, help, unit)};
}

void obs_gauge_set(obs_gauge gauge, double value) noexcept {
  obs::detail::change_gauge(gauge.key, obs::detail::GaugeChange::set, value);
}

void obs_gauge_add(obs_gauge gauge, double amount) noexcept {
  obs::detail::change_gauge(gauge.key, obs::detail::GaugeChange::add, amount);
}

obs_histogram obs_make_histogram(const char* name, const char* help, obs_unit unit, const double* bounds,
                                 size_t bound_count) noexcept {
  std::vector<double> list;
  if (!copy_bounds(name, bounds, bound_count, list)) return {};
  return {declare_from_c(obs::MetricType::histogram, name, help, unit, list)};
}

void obs_histogram_observe(obs_histogram histogram, double value) noexcept {
  if (obs::detail::recording()) obs::detail::observe(histogram.key, value);
}

obs_counter_family obs_make_counter_family(const char* name, const char* help, obs_unit unit, const char* const* labels,
                                           size_t label_count) noexcept {
  return {declare_family_from_c(obs::MetricType::counter, name, options_from_c(help, unit), labels, label_count)};
}

obs_gauge_family obs_make_gauge_family(const char* name, const char* help, obs_unit unit, const char* const* labels,
                                       size_t label_count) noexcept {
  return {declare_family_from_c(obs::MetricType::gauge, name, options_from_c(help, unit), labels, label_count)};
}

obs_histogram_family obs_make_histogram_family(const char* name, const char* help, obs_unit unit,
                                               const char* const* labels, size_t label_count, const double* bounds,
                                               size_t bound_count) noexcept {
  std::vector<double> list;
  if (!copy_bounds(name, bounds, bound_count, list)) return {};
  return {
      declare_family_from_c(obs::MetricType::histogram, name, options_from_c(help, unit), labels, label_count, list)};
}

obs_counter obs_counter_with(obs_counter_family family, const char* const* values, size_t count) noexcept {
  return {with_values_from_c<obs::detail::series_of>(family.entry, values, count)};
}

obs_gauge obs_gauge_with(obs_gauge_family family, const char* const* values, size_t count) noexcept {
  return {with_values_from_c<obs::detail::series_of>(family.entry, values, count)};
}

obs_histogram obs_histogram_with(obs_histogram_family family, const char* const* values, size_t count) noexcept {
  return {with_values_from_c<obs::detail::series_of>(family.entry, values, count)};
}

int obs_counter_remove(obs_counter_family family, const char* const* values, size_t count) noexcept {
  return with_values_from_c<obs::detail::remove_series>(family.entry, values, count) ? 1 : 0;
}

int obs_gauge_remove(obs_gauge_family family, const char* const* values, size_t count) noexcept {
  return with_values_from_c<obs::detail::remove_series>(family.entry, values, count) ? 1 : 0;
}

int obs_histogram_remove(obs_histogram_family family, const char* const* values, size_t count) noexcept {
  return with_values_from_c<obs::detail::remove_series>(family.entry, values, count) ? 1 : 0;
}

obs_callback obs_make_callback_gauge(const char* name, const char* help, obs_unit unit, obs_reader* reader,
                                     void* data) noexcept {
  return add_callback_from_c(obs::MetricType::gauge, name, options_from_c(help, unit), reader, data);
}

obs_callback obs_make_callback_counter(const char* name, const char* help, obs_unit unit, obs_reader* reader,
                                       void* data) noexcept {
  return add_callback_from_c(obs::MetricType::counter, name, options_from_c(help, unit), reader, data);
}

void obs_remove_callback(obs_callback* callback) noexcept {
  if (callback == nullptr || callback->entry == nullptr) return;
  obs::detail::remove_callback(static_cast<obs::detail::Callback*>(std::exchange(callback->entry, nullptr)));
}

#endif
