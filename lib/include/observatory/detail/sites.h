// The objects behind the C++ macros. It does without <string_view>, which takes longer to compile than all of this.
#pragma once

#include <observatory/detail/config.h>
#if OBS_DETAIL_HAS_FAST_PATHS
#include <observatory/detail/fast_paths.h>
#endif

#include <cstdint>
#include <type_traits>

namespace observatory::detail {

template <class T>
using IfInteger = std::enable_if_t<std::is_integral_v<T>, int>;

template <class Integer>
constexpr bool is_negative([[maybe_unused]] Integer amount) noexcept {
  if constexpr (std::is_signed_v<Integer>) {
    return amount < 0;
  } else {
    return false;
  }
}

/// Compiles only with what a macro may be given.
template <class Name, class Integer = int, IfInteger<Integer> = 0>
constexpr auto check_arguments(Name&& /*name*/, Integer /*amount*/ = 1) noexcept {
  using Array = std::remove_reference_t<Name>;
  static_assert(std::is_array_v<Array> && std::is_same_v<std::remove_extent_t<Array>, const char>,
                "This macro takes a string literal. For a function's name use OBS_FUNCTION(), and for a name that is "
                "known at run time use observatory::Phase or observatory::Counter.");
  return true;
}

#if OBS_DETAIL_HAS_FAST_PATHS

using Site = obs_detail_site;

/// The macros evaluate it as a constant, which refuses an array that may go away or change.
template <class Name>
constexpr auto site_named(Name&& name) noexcept {
  check_arguments(name);
  return Site{&name[0], sizeof name - 1, 0, 0};
}

/// The object behind OBS_PHASE.
class SitePhase {
 public:
  OBS_DETAIL_INLINE explicit SitePhase(Site& site, bool wanted = true) noexcept
      : call_(obs_detail_open(&site, wanted)) {}
  SitePhase(const SitePhase&) = delete;
  SitePhase& operator=(const SitePhase&) = delete;
  OBS_DETAIL_INLINE ~SitePhase() { obs_detail_close(&call_); }

 private:
  obs_detail_call call_;
};

template <class Integer, IfInteger<Integer> = 0>
OBS_DETAIL_INLINE void count(Site& site, Integer amount) noexcept {
  obs_detail_count(&site, static_cast<std::uint64_t>(+amount), is_negative(amount));
}

template <class Integer, IfInteger<Integer> = 0>
OBS_DETAIL_INLINE void count_in_phase(Site& site, Integer amount) noexcept {
  obs_detail_count_in_phase(&site, static_cast<std::uint64_t>(+amount), is_negative(amount));
}

#endif

}  // namespace observatory::detail
