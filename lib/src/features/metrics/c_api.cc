// This feature's functions of c.h.
#include <observatory/c.h>
#include <observatory/observatory.h>

#include <vector>

#include "recorder/c_text.h"
#include "recorder/registry/problems.h"

#if OBSERVATORY_ENABLED

namespace obs = observatory;
using obs::detail::view_of;

namespace {

obs::detail::SeriesKey declare_from_c(obs::MetricType type, const char* name, const char* help, obs_unit unit,
                                      const std::vector<double>& bounds = {}) noexcept {
  const obs::Unit own_unit = unit == OBS_UNIT_BYTES     ? obs::Unit::bytes
                             : unit == OBS_UNIT_SECONDS ? obs::Unit::seconds
                                                        : obs::Unit::none;
  return obs::detail::declare(type, view_of(name), {view_of(help), own_unit}, bounds);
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
  if (bounds == nullptr && bound_count != 0) {
    obs::detail::record_problem(obs::detail::ProblemKind::bad_bounds, view_of(name));
  } else if (bound_count > list.max_size() ||
             !obs::detail::try_allocating([&] { list.assign(bounds, bounds + bound_count); })) {
    return {};
  }
  return {declare_from_c(obs::MetricType::histogram, name, help, unit, list)};
}

void obs_histogram_observe(obs_histogram histogram, double value) noexcept {
  if (obs::detail::recording()) obs::detail::observe(histogram.key, value);
}

#endif
