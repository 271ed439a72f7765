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
  std::array<char, 320> digits;  // The largest double has 309.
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

std::string whole_number(double number) { return digits_of(number, std::chars_format::fixed, 0); }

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

std::string signed_bytes(double bytes) {
  return (bytes < 0 ? "-" : bytes > 0 ? "+" : "") + scaled_bytes(std::abs(bytes));
}

std::string milliseconds_text(double nanoseconds, int decimals) {
  double step_ns = 1e6;
  for (int i = 0; i < decimals; ++i) step_ns /= 10;
  std::string digits = whole_number(std::round(nanoseconds / step_ns));
  const auto fraction = static_cast<std::size_t>(decimals);
  if (digits.size() <= fraction) digits.insert(0, fraction + 1 - digits.size(), '0');
  return digits.insert(digits.size() - fraction, ".");
}

std::string share_text(double part, double whole, int decimals) {
  return with_decimals(whole > 0 ? 100 * part / whole : 0, decimals) + '%';
}

}  // namespace observatory::detail
