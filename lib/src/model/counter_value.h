// A counter's series holds its value twice: exactly in `count`, and in `value` with any fraction.
#pragma once

#include <observatory/snapshot.h>

#include <cmath>
#include <cstdint>

#include "model/phase_field.h"

namespace observatory::detail {

/// Whether `count` is all of a counter's value. One from a host's own registry may hold a fraction.
inline bool is_whole(const Series& counter) noexcept { return counter.value == std::floor(counter.value); }

inline void set_whole_value(Series& counter, Wide value) noexcept {
  counter.count = saturated(value);
  counter.value = static_cast<double>(counter.count);
}

inline void set_fractional_value(Series& counter, double value) noexcept {
  counter.value = value;
  counter.count = 0;
  if (value > 0) counter.count = value < 0x1p64 ? static_cast<std::uint64_t>(value) : UINT64_MAX;
}

}  // namespace observatory::detail
