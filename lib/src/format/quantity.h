// Numbers as text. All of it is independent of the locale.
#pragma once

#include <cstdint>
#include <string>

#include "base/wide.h"

namespace observatory::detail {

/// All its digits.
std::string whole_number(Wide number);

/// The shortest text that reads back as `number`; "+Inf", "-Inf" or "NaN" if it is not finite.
std::string exact_number(double number);

/// Whole from 100 up, else to three significant digits: "1234", "12.3", "0.00123".
std::string rounded_number(double number);

/// In the unit that suits it: "950 ns", "1.50 ms", "12.0 s".
std::string scaled_time(double nanoseconds);
inline std::string scaled_time(std::uint64_t nanoseconds) { return scaled_time(static_cast<double>(nanoseconds)); }
inline std::string scaled_time(Wide nanoseconds) { return scaled_time(static_cast<double>(nanoseconds)); }

/// In the unit that suits it: "512 B", "1.50 KiB".
std::string scaled_bytes(double bytes);
inline std::string scaled_bytes(Wide bytes) { return scaled_bytes(static_cast<double>(bytes)); }

/// Milliseconds with 1 to 6 decimals, rounded in integers so that no digit is lost.
std::string milliseconds_text(Wide nanoseconds, int decimals);

/// "12.5%". A share of nothing is zero.
std::string share_text(double part, double whole, int decimals);
inline std::string share_text(Wide part, Wide whole, int decimals) {
  return share_text(static_cast<double>(part), static_cast<double>(whole), decimals);
}

}  // namespace observatory::detail
