// Tells AddressSanitizer which bytes of a segment are not in use.
#pragma once

#include <cstddef>

// Weak, so that a host built with the sanitizer gets the checks from a library built without it.
extern "C" {
__attribute__((weak, visibility("default"))) void __asan_poison_memory_region(const volatile void*, std::size_t);
__attribute__((weak, visibility("default"))) void __asan_unpoison_memory_region(const volatile void*, std::size_t);
}

namespace observatory::detail {

inline bool poisoning() noexcept { return &__asan_poison_memory_region != nullptr; }

inline void poison(const void* first, std::size_t bytes) noexcept {
  if (poisoning()) __asan_poison_memory_region(first, bytes);
}

inline void unpoison(const void* first, std::size_t bytes) noexcept {
  if (poisoning()) __asan_unpoison_memory_region(first, bytes);
}

}  // namespace observatory::detail
