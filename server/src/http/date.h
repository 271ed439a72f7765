#pragma once

#include <chrono>
#include <string>

namespace observatory::server_detail {

/// The value of a Date header, such as `Sun, 06 Nov 1994 08:49:37 GMT`. It reads neither locale nor time zone.
std::string http_date(std::chrono::system_clock::time_point time);

}  // namespace observatory::server_detail
