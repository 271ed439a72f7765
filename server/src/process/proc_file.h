#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace observatory::server_detail {

/// Empty if it cannot be opened, as when descriptors have run out.
std::string read_proc_file(const char* path);

std::optional<double> leading_number(std::string_view text);

/// A field of /proc/self/stat, numbered as in proc(5).
std::optional<double> stat_field(std::string_view stat, int number, double scale = 1);

}  // namespace observatory::server_detail
