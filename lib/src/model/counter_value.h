// A counter's series holds its value twice: exactly in `count`, and in `value` with any fraction.
#pragma once

#include <observatory/snapshot.h>

#include <cmath>
#include <cstdint>

#include "model/saturation.h"

namespace observatory::detail {

/// Whether `count` is all of a counter's value.
inline bool is_whole(const Series& counter) noexcept {
  return counter.value == std::floor(counter.value) && counter.value <= 0x1p64;
}

inline void set_whole_value(Series& counter, std::uint64_t value) noexcept {
  counter.count = value;
  counter.value = static_cast<double>(value);
}

inline void set_fractional_value(Series& counter, double value) noexcept {
  counter.value = value;
  counter.count = saturated(value);
}

/// `whole` stays exact in `count`, also where `value` has no room for all its digits.
inline void set_mixed_value(Series& counter, std::uint64_t whole, double fractions) noexcept {
  set_fractional_value(counter, fractions);
  counter.count = saturating_sum(counter.count, whole);
  counter.value += static_cast<double>(whole);
  // Rounding may have carried the value to the next whole number.
  if (counter.value < 0x1p53) set_fractional_value(counter, counter.value);
}

}  // namespace observatory::detail
