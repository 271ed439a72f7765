#pragma once

#include <string>
#include <string_view>

namespace observatory::detail {

/// A function's symbol, demangled and short enough to be kept whole. The compiler's clones and cold parts, as in
/// `parse.cold`, count as their function. `otherwise` is for a symbol that is empty or too long for the demangler.
std::string readable_name(std::string_view symbol, std::string_view otherwise);

}  // namespace observatory::detail
