#pragma once

#include <string_view>

namespace observatory::detail {

/// A string of the C interface, in which null is an empty one.
inline std::string_view view_of(const char* text) noexcept { return text == nullptr ? "" : text; }

}  // namespace observatory::detail
