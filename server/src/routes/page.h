// The page's files, which the build embeds.
#pragma once

#include <optional>
#include <string_view>

namespace observatory::server_detail {

/// The content of the file at `path` under web/src, less its indentation and comments.
std::optional<std::string_view> page_file(std::string_view path);

}  // namespace observatory::server_detail
