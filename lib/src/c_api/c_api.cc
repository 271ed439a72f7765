// The functions of c.h that belong to no feature. Each is the C++ call of the same meaning.
#include <observatory/c.h>
#include <observatory/observatory.h>

#include <bit>
#include <chrono>
#include <cstddef>
#include <string_view>
#include <vector>

#include "recorder/c_text.h"
#include "recorder/transitions.h"
#include "runtime/profile_setting.h"

namespace obs = observatory;
using obs::detail::view_of;

#if OBSERVATORY_ENABLED

obs_phase obs_begin(const char* name) noexcept {
  return {obs::detail::recording()
              ? obs::detail::opened_from(__builtin_return_address(0), obs::detail::enter(view_of(name)))
              : 0};
}

obs_context obs_current_context() noexcept { return std::bit_cast<obs_context>(obs::detail::current_origin()); }

obs_phase obs_begin_under(obs_context parent, const char* name) noexcept {
  if (!obs::detail::recording()) return {};
  const obs::detail::Token token = obs::detail::enter_under(std::bit_cast<obs::detail::Origin>(parent), view_of(name));
  return {obs::detail::opened_from(__builtin_return_address(0), token)};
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

#endif

void obs_set_thread_name(const char* name) noexcept { obs::set_thread_name(view_of(name)); }
void obs_set_label(const char* label) noexcept { obs::set_label(view_of(label)); }

void obs_set_idle(const char* phase) noexcept { obs::set_idle(view_of(phase)); }

void obs_set_budget(const char* phase, int64_t nanoseconds) noexcept {
  obs::set_budget(view_of(phase), std::chrono::nanoseconds(nanoseconds));
}

void obs_set_enabled(int enabled) noexcept { obs::set_enabled(enabled != 0); }
void obs_set_profiling(int cpu, int functions) noexcept { obs::set_profiling({cpu != 0, functions != 0}); }
void obs_set_profile(const char* words) noexcept { obs::detail::set_profile(view_of(words)); }

void obs_set_limits(obs_limits limits) noexcept {
  constexpr obs::Limits usual;
  const auto given_or = [](std::size_t given, std::size_t otherwise) { return given != 0 ? given : otherwise; };
  obs::set_limits({given_or(limits.depth, usual.depth), given_or(limits.repeats, usual.repeats),
                   given_or(limits.paths, usual.paths), given_or(limits.names, usual.names),
                   given_or(limits.series, usual.series),
                   limits.trace_off != 0 ? 0 : given_or(limits.trace_bytes, usual.trace_bytes)});
}

void obs_reset() noexcept { obs::reset(); }
int obs_write_report(const char* path) noexcept {
  return (path == nullptr ? obs::write_report() : obs::write_report(path)) ? 1 : 0;
}
int obs_write_open_phases(int descriptor) noexcept { return obs::write_open_phases(descriptor) ? 1 : 0; }
