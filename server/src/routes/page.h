// The page's files, which the build embeds.
#pragma once

#include <optional>
#include <string_view>

namespace observatory::server_detail {

/// index.html, a style sheet, or main.js with all the modules that it imports, by its path under web/src.
std::optional<std::string_view> page_file(std::string_view path);

/// Whether `path` has the form by which index.html names a file, which changes whenever the content does.
inline bool is_content_addressed(std::string_view path) noexcept { return path.starts_with("hashed/"); }

}  // namespace observatory::server_detail
