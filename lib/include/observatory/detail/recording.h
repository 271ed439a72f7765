// The C++ side of the inline code: the objects behind the macros, and what the classes need from the library.
#pragma once

#include <observatory/detail/config.h>
#include <observatory/detail/fast_paths.h>

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace observatory::detail {

/// Names one call of a phase. Zero is a call that is not being recorded.
using Token = std::uint64_t;

/// Names one series: its slot in the low half, the slot's generation in the high half. Zero is an unset handle.
using SeriesKey = std::uint64_t;

using Site = obs_detail_site;

OBS_DETAIL_SWITCHED inline bool recording() noexcept { return compiled_in && obs_detail_is_on() != 0; }

OBS_DETAIL_HOT_API Token enter_on(ThreadCells& thread, std::string_view name) noexcept;
OBS_DETAIL_INLINE Token enter(Site& site) noexcept { return obs_detail_enter(obs_detail_this_thread, &site); }
OBS_DETAIL_INLINE Token enter(std::string_view name) noexcept { return enter_on(*obs_detail_this_thread, name); }
OBS_DETAIL_INLINE void leave(Token token) noexcept { obs_detail_leave(obs_detail_this_thread, token); }

OBS_DETAIL_API Token enter_under(std::uint32_t path, std::string_view name) noexcept;
OBS_DETAIL_API void set_detail(Token token, std::string_view text) noexcept;

/// The macros evaluate it as a constant, which refuses an array that may go away or change.
template <class Name>
constexpr auto site_named(Name&& name) noexcept {
  using Array = std::remove_reference_t<Name>;
  static_assert(std::is_array_v<Array> && std::is_same_v<std::remove_extent_t<Array>, const char>,
                "This macro takes a string literal. For a function's name use OBS_FUNCTION(), and for a name that is "
                "known at run time use observatory::Phase or observatory::Counter.");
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

template <class Integer, IfInteger<Integer> = 0>
OBS_DETAIL_INLINE void count(Site& site, Integer amount) noexcept {
  obs_detail_count(&site, static_cast<std::uint64_t>(+amount), is_negative(amount));
}

template <class Integer, IfInteger<Integer> = 0>
OBS_DETAIL_INLINE void count_in_phase(Site& site, Integer amount) noexcept {
  obs_detail_count_in_phase(&site, static_cast<std::uint64_t>(+amount), is_negative(amount));
}

}  // namespace observatory::detail
