#pragma once

#include <string>
#include <string_view>

namespace observatory::detail {

/// The text in quotes, escaped for JSON. What is not UTF-8 becomes U+FFFD.
std::string json_string(std::string_view text);

}  // namespace observatory::detail
