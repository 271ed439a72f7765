// Tells AddressSanitizer which bytes of a segment are not in use.
#pragma once

#include <cstddef>

#ifdef __ELF__

// GCC would take a pointer to const for a read, and warn that a new segment is uninitialized.
#if __has_attribute(access)
#define OBS_DETAIL_READS_NOTHING access(none, 1)
#else
#define OBS_DETAIL_READS_NOTHING
#endif

// Weak, so that a host built with the sanitizer gets the checks from a library built without it.
extern "C" {
__attribute__((weak, visibility("default"), OBS_DETAIL_READS_NOTHING)) void __asan_poison_memory_region(
    const volatile void*, std::size_t);
__attribute__((weak, visibility("default"), OBS_DETAIL_READS_NOTHING)) void __asan_unpoison_memory_region(
    const volatile void*, std::size_t);
}

namespace observatory::detail {

inline bool poisoning() noexcept { return &__asan_poison_memory_region != nullptr; }

inline void poison(void* first, std::size_t bytes) noexcept {
  if (poisoning()) __asan_poison_memory_region(first, bytes);
}

inline void unpoison(void* first, std::size_t bytes) noexcept {
  if (poisoning()) __asan_unpoison_memory_region(first, bytes);
}

}  // namespace observatory::detail

#else

namespace observatory::detail {

constexpr bool poisoning() noexcept { return false; }
inline void poison(void* /*first*/, std::size_t /*bytes*/) noexcept {}
inline void unpoison(void* /*first*/, std::size_t /*bytes*/) noexcept {}

}  // namespace observatory::detail

#endif
