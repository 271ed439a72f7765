// Build switches and compiler attributes, for C and C++. Nothing under detail/ is part of the interface.
#pragma once

#include <stdint.h>  // NOLINT(modernize-deprecated-headers): C has no other. It also defines __GLIBC__.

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
#define OBS_DETAIL_PASTE(a, b) a##b
#define OBS_DETAIL_JOIN(a, b) OBS_DETAIL_PASTE(a, b)

#ifndef __cplusplus

#define OBS_DETAIL_CAST(type, value) ((type)(value))
#define OBS_DETAIL_NULL ((void*)0)
#define OBS_DETAIL_NOEXCEPT
#define OBS_DETAIL_INLINE static __inline__ __attribute__((always_inline, unused))

#else

#define OBS_DETAIL_CAST(type, value) static_cast<type>(value)
#define OBS_DETAIL_NULL nullptr
#define OBS_DETAIL_NOEXCEPT noexcept
#define OBS_DETAIL_INLINE inline __attribute__((always_inline))

// [[nodiscard]] on a constructor draws a pedantic warning from compilers that predate it.
#if __has_cpp_attribute(nodiscard) >= 201907L
#define OBS_DETAIL_MUST_NAME [[nodiscard]]
#else
#define OBS_DETAIL_MUST_NAME
#endif

// The linker keeps one copy of an inline function, so whatever depends on OBSERVATORY_ENABLED needs another symbol when
// that is off. A class with the mark passes it on to templates such as std::optional, but cannot then be handed from
// one kind of file to the other. So scopes are marked whole, and handles function by function.
#if OBSERVATORY_ENABLED
#define OBS_DETAIL_SWITCHED_CLASS
#define OBS_DETAIL_SWITCHED
#else
#define OBS_DETAIL_SWITCHED_CLASS [[gnu::abi_tag("off")]]
#define OBS_DETAIL_SWITCHED __attribute__((abi_tag("off"), always_inline))
#endif

namespace observatory::detail {

[[maybe_unused]] static constexpr bool compiled_in = OBSERVATORY_ENABLED != 0;

}  // namespace observatory::detail

#endif
