#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <optional>
#include <string_view>
#include <utility>

namespace observatory::detail {

/// Reads "500ms", "2.5s", "1h30m", "7d" or a bare number of seconds, whatever the locale. Nothing for any other text,
/// or for more than a hundred years.
inline std::optional<std::chrono::milliseconds> parse_duration(std::string_view text) noexcept {
  using Unit = std::pair<std::string_view, double>;
  constexpr std::array units{Unit{"ms", 1},   Unit{"s", 1e3},   Unit{"m", 60e3},
                             Unit{"h", 36e5}, Unit{"d", 864e5}, Unit{"w", 6048e5}};
  constexpr double longest_ms = 100 * 365 * 864e5;
  constexpr std::string_view of_a_number = "0123456789.";
  const auto take = [&text](std::size_t size) {
    const std::string_view taken = text.substr(0, size);
    text.remove_prefix(taken.size());
    return taken;
  };
  const bool is_bare = text.find_first_not_of(of_a_number) == std::string_view::npos;
  double total_ms = 0;
  do {
    const std::string_view number = take(text.find_first_not_of(of_a_number));
    const std::string_view unit_name = is_bare ? "s" : take(text.find_first_of(of_a_number));
    const auto* unit = std::ranges::find(units, unit_name, &Unit::first);
    if (unit == units.end() || number.empty() || number == "." || std::ranges::count(number, '.') > 1) return {};
    double digits = 0;
    double scale = 1;
    for (std::size_t i = 0, point = number.find('.'); i < number.size(); ++i) {
      if (i != point) digits = digits * 10 + (number[i] - '0');
      if (i > point) scale *= 10;
    }
    total_ms += digits * unit->second / scale;
  } while (!text.empty());
  if (!(total_ms <= longest_ms)) return {};
  return std::chrono::round<std::chrono::milliseconds>(std::chrono::duration<double, std::milli>(total_ms));
}

}  // namespace observatory::detail
