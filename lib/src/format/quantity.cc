#include "format/quantity.h"

#include <array>
#include <charconv>
#include <cmath>
#include <initializer_list>
#include <string_view>

namespace observatory::detail {
namespace {

// From here up a double no longer holds every integer, and its digits would be noise.
constexpr double least_inexact = 9007199254740992.0;

template <class... Style>
std::string digits_of(double number, Style... style) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number, style...).ptr};
}

std::string with_decimals(double number, int decimals) {
  if (!(std::abs(number) < least_inexact)) return exact_number(number);
  return digits_of(number, std::chars_format::fixed, decimals);
}

std::string in_best_unit(double number, double step, std::initializer_list<std::string_view> units) {
  if (!std::isfinite(number)) return exact_number(number);
  const std::string_view* unit = units.begin();
  for (; std::abs(number) >= step - 0.5 && unit + 1 != units.end(); ++unit) number /= step;
  const bool whole = unit == units.begin() && number == std::trunc(number);
  return (whole ? exact_number(number) : rounded_number(number)).append(" ").append(*unit);
}

}  // namespace

std::string whole_number(Wide number) {
  if (number <= UINT64_MAX) return std::to_string(static_cast<std::uint64_t>(number));
  // Standard C++ has no to_chars for 128 bits.
  return whole_number(number / 10) + static_cast<char>('0' + number % 10);
}

std::string exact_number(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number > 0 ? "+Inf" : "-Inf";
  // The shortest form of 100000 is 1e+05, which few readers take for an integer.
  if (std::abs(number) < least_inexact && number == std::trunc(number)) {
    return std::to_string(static_cast<std::int64_t>(number));
  }
  return digits_of(number);
}

std::string rounded_number(double number) {
  const double size = std::abs(number);
  if (size < 0.9995) return digits_of(number, std::chars_format::general, 3);
  if (size < 9.995) return with_decimals(number, 2);
  return with_decimals(number, size < 99.95 ? 1 : 0);
}

std::string scaled_time(double nanoseconds) { return in_best_unit(nanoseconds, 1000, {"ns", "us", "ms", "s"}); }

std::string scaled_bytes(double bytes) {
  return in_best_unit(bytes, 1024, {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"});
}

std::string milliseconds_text(Wide nanoseconds, int decimals) {
  std::uint64_t step_ns = 1000000;
  for (int i = 0; i < decimals; ++i) step_ns /= 10;
  const Wide steps = nanoseconds / step_ns + (nanoseconds % step_ns * 2 >= step_ns ? 1 : 0);
  const std::uint64_t steps_per_ms = 1000000 / step_ns;
  // Adding one millisecond pads the fraction with zeros, and the point then replaces the leading 1.
  std::string fraction = whole_number(steps_per_ms + steps % steps_per_ms);
  fraction.front() = '.';
  return whole_number(steps / steps_per_ms) + fraction;
}

std::string share_text(double part, double whole, int decimals) {
  return with_decimals(whole > 0 ? 100 * part / whole : 0, decimals) + '%';
}

}  // namespace observatory::detail
