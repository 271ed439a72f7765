// Build switches and compiler attributes, for C and C++. Nothing under detail/ is part of the interface.
#pragma once

#include <stdint.h>  // NOLINT(modernize-deprecated-headers): C has no other. It also defines __GLIBC__.

#ifndef OBSERVATORY_ENABLED
#ifdef __linux__
#define OBSERVATORY_ENABLED 1
#else
#define OBSERVATORY_ENABLED 0
#endif
#endif

// The fast paths are written in GNU C, and the library's own sources always need them. Without them the public headers
// are standard C99 and C++17.
#if OBSERVATORY_ENABLED || defined(OBS_DETAIL_BUILDING_RECORDER)
#define OBS_DETAIL_HAS_FAST_PATHS 1
#else
#define OBS_DETAIL_HAS_FAST_PATHS 0
#endif

#if OBS_DETAIL_HAS_FAST_PATHS

#define OBS_DETAIL_API __attribute__((visibility("default")))

// Calls on the recording path skip the PLT stub in a shared build.
#if __has_attribute(noplt)
#define OBS_DETAIL_HOT_API OBS_DETAIL_API __attribute__((noplt))
#else
#define OBS_DETAIL_HOT_API OBS_DETAIL_API
#endif

// The cheapest model moves all thread-locals of the module that defines one into glibc's small reserve. That suits the
// shared library, but not a plugin with the static one inside it. In an executable the linker makes any model cheap.
#if defined(OBSERVATORY_SHARED) && defined(__GLIBC__)
#define OBS_DETAIL_TLS __attribute__((tls_model("initial-exec"))) __thread
#else
#define OBS_DETAIL_TLS __thread
#endif

// With -Bsymbolic-functions a module's functions are its own while its variables may be another's, so a static copy
// keeps its thread pointer to itself. If its calls then go to another copy, its inline code misses and leaves all to
// that.
#ifdef OBS_DETAIL_BUILDING_STATIC
#define OBS_DETAIL_TLS_API __attribute__((visibility("protected")))
#else
#define OBS_DETAIL_TLS_API OBS_DETAIL_API
#endif

#if defined(__SANITIZE_THREAD__)
#define OBS_DETAIL_THREAD_SANITIZER 1
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define OBS_DETAIL_THREAD_SANITIZER 1
#endif
#endif

#define OBS_DETAIL_LIKELY(condition) (__builtin_expect(OBS_DETAIL_CAST(long, condition), 1) != 0)
#ifdef __cplusplus
#define OBS_DETAIL_INLINE inline __attribute__((always_inline))
#else
#define OBS_DETAIL_INLINE static __inline__ __attribute__((always_inline, unused))
#endif

#else

#define OBS_DETAIL_API
#define OBS_DETAIL_HOT_API
#define OBS_DETAIL_LIKELY(condition) (condition)
#define OBS_DETAIL_INLINE inline

#endif

#define OBS_DETAIL_PASTE(a, b) a##b
#define OBS_DETAIL_JOIN(a, b) OBS_DETAIL_PASTE(a, b)

#ifndef __cplusplus

#define OBS_DETAIL_CAST(type, value) ((type)(value))
#define OBS_DETAIL_NULL ((void*)0)
#define OBS_DETAIL_NOEXCEPT

#else

#define OBS_DETAIL_CAST(type, value) static_cast<type>(value)
#define OBS_DETAIL_NULL nullptr
#define OBS_DETAIL_NOEXCEPT noexcept

// [[nodiscard]] on a constructor draws a pedantic warning from compilers that predate it.
#ifdef __has_cpp_attribute
#if __has_cpp_attribute(nodiscard) >= 201907L
#define OBS_DETAIL_MUST_NAME [[nodiscard]]
#endif
#endif
#ifndef OBS_DETAIL_MUST_NAME
#define OBS_DETAIL_MUST_NAME
#endif

// MinGW would check the format against a printf() other than the one that C++ calls there.
#if defined(__GNUC__) && !defined(_WIN32)
#define OBS_DETAIL_PRINTF(format_at, first_at) [[gnu::format(printf, format_at, first_at)]]
#else
#define OBS_DETAIL_PRINTF(format_at, first_at)
#endif

// The linker keeps one copy of an inline function, so whatever depends on OBSERVATORY_ENABLED needs another symbol when
// that is off. A class with the mark passes it on to templates such as std::optional, but cannot then be handed from
// one kind of file to the other. So scopes are marked whole, and handles function by function.
// The two kinds can meet only where recording is possible.
#if OBSERVATORY_ENABLED || !defined(__linux__) || !defined(__GNUC__)
#define OBS_DETAIL_SWITCHED_CLASS
#define OBS_DETAIL_SWITCHED
#else
#define OBS_DETAIL_SWITCHED_CLASS [[gnu::abi_tag("off")]]
#define OBS_DETAIL_SWITCHED [[gnu::abi_tag("off"), gnu::always_inline]]
#endif

namespace observatory::detail {

[[maybe_unused]] static constexpr bool compiled_in = OBSERVATORY_ENABLED != 0;

}  // namespace observatory::detail

#endif
