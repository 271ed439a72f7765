#include "http/date.h"

#include <array>
#include <cstdio>

namespace observatory::server_detail {

std::string http_date(std::chrono::system_clock::time_point time) {
  constexpr std::array weekdays{"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"};
  constexpr std::array months{"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
  const auto midnight = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(midnight);
  const auto second = static_cast<int>(std::chrono::floor<std::chrono::seconds>(time - midnight).count());
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "%s, %02u %s %04d %02d:%02d:%02d GMT",
                weekdays[std::chrono::weekday(midnight).c_encoding()], static_cast<unsigned>(date.day()),
                months[static_cast<unsigned>(date.month()) - 1], static_cast<int>(date.year()), second / 3600,
                second / 60 % 60, second % 60);
  return text.data();
}

}  // namespace observatory::server_detail
