// The phase and count macros. This header is quick to compile, so it is the one to include in most files.
#pragma once

#include <observatory/detail/sites.h>
#include <observatory/detail/unique_number.h>

#if OBSERVATORY_ENABLED

/// Times the rest of the scope as a phase. `name` is a string literal, or __func__.
#define OBS_PHASE(name) OBS_DETAIL_PHASE(OBS_DETAIL_UNIQUE_NUMBER, true, ::observatory::detail::site_named(name))

/// As OBS_PHASE if `condition` holds. If not, the time stays with the phase around it.
#define OBS_PHASE_IF(condition, name) \
  OBS_DETAIL_PHASE(OBS_DETAIL_UNIQUE_NUMBER, !!(condition), ::observatory::detail::site_named(name))

/// As OBS_PHASE, named after the enclosing function: `Parser::parse`, `sum<int>`, `main::lambda:12`.
#define OBS_FUNCTION() \
  OBS_DETAIL_PHASE(OBS_DETAIL_UNIQUE_NUMBER, true, ::observatory::detail::Site{__PRETTY_FUNCTION__, 0, __LINE__, 0})

/// OBS_COUNT("name") adds 1 to a counter, OBS_COUNT("name", n) adds the integer n. The name is a string literal.
#define OBS_COUNT(...) OBS_DETAIL_COUNT_FORM(__VA_ARGS__)(count, __VA_ARGS__)

/// As OBS_COUNT, and also charges the innermost open phase.
#define OBS_PHASE_COUNT(...) OBS_DETAIL_COUNT_FORM(__VA_ARGS__)(count_in_phase, __VA_ARGS__)

#define OBS_DETAIL_SITE(variable, ...)                                                             \
  static constexpr ::observatory::detail::Site OBS_DETAIL_JOIN(variable, _at_start) = __VA_ARGS__; \
  static ::observatory::detail::Site variable = OBS_DETAIL_JOIN(variable, _at_start)
#define OBS_DETAIL_PHASE(n, wanted, ...)                       \
  OBS_DETAIL_SITE(OBS_DETAIL_JOIN(obs_site_, n), __VA_ARGS__); \
  const ::observatory::detail::SitePhase OBS_DETAIL_JOIN(obs_phase_, n)(OBS_DETAIL_JOIN(obs_site_, n), wanted)
#define OBS_DETAIL_COUNT_N(function, name, ...)                               \
  do {                                                                        \
    OBS_DETAIL_SITE(obs_count_site, ::observatory::detail::site_named(name)); \
    ::observatory::detail::function(obs_count_site, __VA_ARGS__);             \
  } while (false)

#else

// The dead branches keep the arguments type-checked and their variables used.
#define OBS_PHASE(name) OBS_COUNT(name)
#define OBS_PHASE_IF(condition, name) \
  static_cast<void>(false && !!(condition) && ::observatory::detail::check_arguments(name))
#define OBS_FUNCTION() static_cast<void>(0)
#define OBS_COUNT(...) static_cast<void>(false && ::observatory::detail::check_arguments(__VA_ARGS__))
#define OBS_PHASE_COUNT(...) static_cast<void>(false && ::observatory::detail::check_arguments(__VA_ARGS__))

#endif
