// Build switches and compiler attributes. Nothing under detail/ is part of the interface.
#pragma once

#ifndef OBSERVATORY_ENABLED
#define OBSERVATORY_ENABLED 1
#endif

#define OBS_DETAIL_API __attribute__((visibility("default")))

// Calls on the recording path skip the PLT stub in a shared build.
#if __has_attribute(noplt)
#define OBS_DETAIL_HOT_API OBS_DETAIL_API __attribute__((noplt))
#else
#define OBS_DETAIL_HOT_API OBS_DETAIL_API
#endif

// [[nodiscard]] on a constructor draws a pedantic warning from compilers that predate it.
#if __has_cpp_attribute(nodiscard) >= 201907L
#define OBS_DETAIL_MUST_NAME [[nodiscard]]
#else
#define OBS_DETAIL_MUST_NAME
#endif

#if defined(__SANITIZE_THREAD__)
#define OBS_DETAIL_THREAD_SANITIZER 1
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define OBS_DETAIL_THREAD_SANITIZER 1
#endif
#endif

#define OBS_DETAIL_LIKELY(condition) (__builtin_expect(static_cast<long>(condition), 1) != 0)
#define OBS_DETAIL_PASTE(a, b) a##b
#define OBS_DETAIL_JOIN(a, b) OBS_DETAIL_PASTE(a, b)

namespace observatory::detail {

inline constexpr bool compiled_in = OBSERVATORY_ENABLED != 0;

}  // namespace observatory::detail
