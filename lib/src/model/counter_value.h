// A counter's series holds its value twice: exactly in `count`, and in `value` with any fraction.
#pragma once

#include <observatory/snapshot.h>

#include <cmath>
#include <cstdint>

#include "model/excess.h"

namespace observatory::detail {

/// Whether a counter has passed what `count` can hold.
inline bool is_saturated(const Series& counter) noexcept { return counter.value > 0x1p64; }

/// Whether `count` is all of a counter's value.
inline bool is_whole(const Series& counter) noexcept {
  return counter.value == std::floor(counter.value) && !is_saturated(counter);
}

inline void set_whole_value(Series& counter, Wide value) noexcept {
  counter.count = saturated(value);
  counter.value = static_cast<double>(value);
}

inline void set_fractional_value(Series& counter, double value) noexcept {
  counter.value = value;
  counter.count = 0;
  if (value > 0) counter.count = value < 0x1p64 ? static_cast<std::uint64_t>(value) : UINT64_MAX;
}

/// `whole` stays exact in `count`, also where `value` has no room for all its digits.
inline void set_mixed_value(Series& counter, std::uint64_t whole, double fractions) noexcept {
  set_fractional_value(counter, fractions);
  counter.count = saturated(Wide{counter.count} + whole);
  counter.value += static_cast<double>(whole);
  // Rounding may have carried the value to the next whole number.
  if (counter.value < 0x1p53) set_fractional_value(counter, counter.value);
}

}  // namespace observatory::detail
