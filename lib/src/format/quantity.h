// Numbers as text. All of it is independent of the locale.
#pragma once

#include <string>

namespace observatory::detail {

/// Rounded to a whole number, with all its digits.
std::string whole_number(double number);

/// The shortest text that reads back as `number`; "+Inf", "-Inf" or "NaN" if it is not finite.
std::string exact_number(double number);

/// Whole from 100 up, else to three significant digits: "1234", "12.3", "0.00123".
std::string rounded_number(double number);

/// In the unit that suits it: "950 ns", "1.50 ms", "12.0 s".
std::string scaled_time(double nanoseconds);

/// In the unit that suits it: "512 B", "1.50 KiB".
std::string scaled_bytes(double bytes);

/// The same for a change: "+512 B", "-1.50 KiB", "0 B".
std::string signed_bytes(double bytes);

/// Milliseconds with 1 to 6 decimals; a half rounds up.
std::string milliseconds_text(double nanoseconds, int decimals);

/// "12.5%". A share of nothing is zero.
std::string share_text(double part, double whole, int decimals);

}  // namespace observatory::detail
