// What the inline code of the C++ classes needs from the library.
#pragma once

#include <observatory/detail/config.h>
#include <observatory/detail/sites.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace observatory::detail {

/// Names one call of a phase. Zero is a call that is not being recorded.
using Token = std::uint64_t;

/// Names one series: twice its slot in the low half, the slot's generation in the high half. Zero is an unset handle.
using SeriesKey = std::uint64_t;

/// What a Context holds: a path, and for the trace which call of it. One word, so that it can be an atomic.
struct Origin {
  std::uint32_t path = 0;
  std::uint32_t call = 0;
};

#if OBS_DETAIL_HAS_FAST_PATHS

OBS_DETAIL_SWITCHED inline bool recording() noexcept { return compiled_in && obs_detail_is_on() != 0; }

OBS_DETAIL_HOT_API Token enter_on(ThreadCells& thread, std::string_view name) noexcept;
OBS_DETAIL_HOT_API Token enter_under_on(ThreadCells& thread, Origin origin, std::string_view name) noexcept;
OBS_DETAIL_HOT_API Token enter_capture_on(ThreadCells& thread, const Origin* origin, std::string_view name,
                                          std::string_view text) noexcept;
OBS_DETAIL_HOT_API void allocate_on(ThreadCells& thread, std::size_t bytes) noexcept;
OBS_DETAIL_HOT_API void free_on(ThreadCells& thread, std::size_t bytes) noexcept;

OBS_DETAIL_INLINE Token enter(Site& site) noexcept { return obs_detail_enter(obs_detail_this_thread, &site); }
OBS_DETAIL_INLINE Token enter(std::string_view name) noexcept { return enter_on(*obs_detail_this_thread, name); }
OBS_DETAIL_INLINE void leave(Token token) noexcept { obs_detail_leave(obs_detail_this_thread, token); }
OBS_DETAIL_INLINE Token enter_under(Origin origin, std::string_view name) noexcept {
  return enter_under_on(*obs_detail_this_thread, origin, name);
}
OBS_DETAIL_INLINE Token enter_capture(const Origin* origin, std::string_view name, std::string_view text) noexcept {
  return enter_capture_on(*obs_detail_this_thread, origin, name, text);
}
OBS_DETAIL_INLINE void record_allocation(std::size_t bytes) noexcept { allocate_on(*obs_detail_this_thread, bytes); }
OBS_DETAIL_INLINE void record_free(std::size_t bytes) noexcept { free_on(*obs_detail_this_thread, bytes); }
OBS_DETAIL_INLINE int try_add(SeriesKey key, std::uint64_t amount) noexcept { return obs_detail_try_add(key, amount); }

#else

// Only dead branches name these. The ones above are always inlined, so a linker never takes one for the other.
OBS_DETAIL_SWITCHED inline bool recording() noexcept { return false; }
inline Token enter(std::string_view /*name*/) noexcept { return 0; }
inline void leave(Token /*token*/) noexcept {}
inline Token enter_under(Origin /*origin*/, std::string_view /*name*/) noexcept { return 0; }
inline Token enter_capture(const Origin* /*origin*/, std::string_view /*name*/, std::string_view /*text*/) noexcept {
  return 0;
}
inline void record_allocation(std::size_t /*bytes*/) noexcept {}
inline void record_free(std::size_t /*bytes*/) noexcept {}
inline int try_add(SeriesKey /*key*/, std::uint64_t /*amount*/) noexcept { return 1; }

#endif

OBS_DETAIL_API void set_detail(Token token, std::string_view text) noexcept;

}  // namespace observatory::detail
