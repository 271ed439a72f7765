// The fixed bins that durations are counted in, and the percentiles that come from them.
#pragma once

#include <observatory/snapshot.h>

#include <bit>
#include <cstdint>

namespace observatory::detail {

/// A bin's number fits in this many bits.
inline constexpr int bin_bits = 9;
inline constexpr std::uint64_t bin_mask = (1U << bin_bits) - 1;

/// The bin of a duration in half nanoseconds, or a number past all bins for zero.
/// A double's exponent and first three mantissa bits are eight steps per power of two, and converting to one is
/// cheaper than counting leading zeros on CPUs without LZCNT. One is taken off to make upper bounds inclusive.
inline std::uint64_t bin_unless_zero(std::uint64_t half_ns) noexcept {
  const auto bits = std::bit_cast<std::uint64_t>(static_cast<double>(static_cast<std::int64_t>(half_ns - 1)));
  return (bits >> 49) - (1023 * 8 - 1);
}

inline std::uint32_t bin_of(std::uint64_t ns) noexcept {
  return ns == 0 ? 0 : static_cast<std::uint32_t>(bin_unless_zero(ns * 2));
}

/// The longest duration in a bin.
inline std::uint64_t bin_le_ns(std::uint32_t bin) noexcept {
  if (bin == 0) return 0;
  const std::uint32_t exponent = (bin - 1) / 8;
  const std::uint64_t step = 8 + (bin - 1) % 8;
  return exponent >= 4 ? (step + 1) << (exponent - 4) : ((step << exponent) / 8 + 1) / 2;
}

bool is_in_bucket(std::uint64_t ns, const DurationBucket& bucket) noexcept;

/// Fills in `count` and the percentiles from the buckets and the maximum.
void summarize(DurationStats& duration) noexcept;

}  // namespace observatory::detail
