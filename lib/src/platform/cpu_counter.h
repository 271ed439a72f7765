// The CPU's own counter: the invariant TSC on x86-64, the virtual counter on AArch64.
#pragma once

#include <cstdint>

#include "base/wide.h"

namespace observatory::detail {

/// A scale is nanoseconds per tick, with this many binary places. On x86-64 that makes scaling one multiplication,
/// and rules out counters slower than 1 GHz.
#if defined(__x86_64__)
inline constexpr int scale_bits = 64;
#else
inline constexpr int scale_bits = 48;
#endif

inline std::uint64_t read_counter() noexcept {
#if defined(__x86_64__)
  return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
  std::uint64_t ticks = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#else
  return 0;
#endif
}

inline std::uint64_t ticks_to_ns(std::uint64_t ticks, std::uint64_t scale) noexcept {
  return static_cast<std::uint64_t>((Wide{ticks} * scale) >> scale_bits);
}

/// Whether the counter runs at a constant rate and agrees between cores.
bool counter_is_trusted() noexcept;

}  // namespace observatory::detail
