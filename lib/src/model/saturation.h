// Counts and moments stop at the highest 64-bit value, and never wrap.
#pragma once

#include <algorithm>
#include <cstdint>

namespace observatory::detail {

constexpr std::uint64_t saturating_sum(std::uint64_t a, std::uint64_t b) noexcept {
  return a + std::min(b, UINT64_MAX - a);
}

/// The whole part of `value`, and zero for one that is negative or NaN.
constexpr std::uint64_t saturated(double value) noexcept {
  if (value >= 0x1p64) return UINT64_MAX;
  return value > 0 ? static_cast<std::uint64_t>(value) : 0;
}

}  // namespace observatory::detail
