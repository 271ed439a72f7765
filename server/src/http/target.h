// A request's path and query, decoded.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace observatory::server_detail {

using Query = std::map<std::string, std::string>;

struct Target {
  std::string path{};
  Query query{};
};

/// Throws an HttpError for a broken escape, a repeated parameter or too many of them.
Target parse_target(std::string_view text);

}  // namespace observatory::server_detail
