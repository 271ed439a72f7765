#pragma once

#include <string_view>

namespace observatory::detail {

/// The name of a row, metric or label value that gathers what went past a limit.
inline constexpr std::string_view overflow_text = "(overflow)";

}  // namespace observatory::detail
