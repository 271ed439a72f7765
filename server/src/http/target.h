// A request's path and query, decoded.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace observatory::server_detail {

using Query = std::map<std::string, std::string>;

struct Target {
  std::string path{};
  Query query{};
};

/// Throws an HttpError for a broken escape, a repeated parameter or too many of them.
Target parse_target(std::string_view text);

/// The path alone, whatever the query has. Throws an HttpError for a broken escape.
std::string parse_path(std::string_view text);

/// The values of a parameter that may repeat, whatever the others are. Throws an HttpError for a broken escape in one.
std::vector<std::string> parameter_values(std::string_view text, std::string_view name);

}  // namespace observatory::server_detail
