// The functions of c.h that are in the core. Each is the C++ call of the same meaning.
#include <observatory/c.h>
#include <observatory/observatory.h>

#include <string_view>
#include <vector>

#include "recorder/transitions.h"
#include "recorder/registry/problems.h"

namespace obs = observatory;

namespace {

std::string_view view_of(const char* text) noexcept { return text == nullptr ? "" : text; }

[[maybe_unused]] obs::detail::SeriesKey declare_from_c(obs::MetricType type, const char* name, const char* help,
                                                       obs_unit unit, const std::vector<double>& bounds = {}) noexcept {
  const obs::Unit own_unit = unit == OBS_UNIT_BYTES     ? obs::Unit::bytes
                             : unit == OBS_UNIT_SECONDS ? obs::Unit::seconds
                                                        : obs::Unit::none;
  return obs::detail::declare(type, view_of(name), {view_of(help), own_unit}, bounds);
}

}  // namespace

#if OBSERVATORY_ENABLED

obs_phase obs_begin(const char* name) noexcept {
  return {obs::detail::recording()
              ? obs::detail::opened_from(__builtin_return_address(0), obs::detail::enter(view_of(name)))
              : 0};
}

obs_phase obs_begin_capture(const char* name, const char* detail) noexcept {
  return {obs::detail::recording()
              ? obs::detail::opened_from(__builtin_return_address(0),
                                         obs::detail::enter_capture(nullptr, view_of(name), view_of(detail)))
              : 0};
}

void obs_set_detail(obs_phase phase, const char* detail) noexcept {
  if (phase.token != 0) obs::detail::set_detail(phase.token, view_of(detail));
}

void obs_end(obs_phase phase) noexcept {
  if (phase.token != 0) obs::detail::leave(phase.token);
}

obs_mark obs_get_mark() noexcept { return {obs::detail::innermost_token()}; }

void obs_unwind_to(obs_mark mark) noexcept {
  if (mark.token != 0) obs::detail::unwind_to(mark.token);
}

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

void obs_record_allocation(size_t bytes) noexcept { obs::record_allocation(bytes); }
void obs_record_free(size_t bytes) noexcept { obs::record_free(bytes); }

#endif

void obs_set_thread_name(const char* name) noexcept { obs::set_thread_name(view_of(name)); }
void obs_set_label(const char* label) noexcept { obs::set_label(view_of(label)); }

void obs_set_budget(const char* phase, int64_t nanoseconds) noexcept {
  obs::set_budget(view_of(phase), std::chrono::nanoseconds(nanoseconds));
}

void obs_set_enabled(int enabled) noexcept { obs::set_enabled(enabled != 0); }
void obs_set_profiling(int cpu, int functions) noexcept { obs::set_profiling({cpu != 0, functions != 0}); }
void obs_reset() noexcept { obs::reset(); }
int obs_write_report(const char* path) noexcept {
  return (path == nullptr ? obs::write_report() : obs::write_report(path)) ? 1 : 0;
}
