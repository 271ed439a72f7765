#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace observatory::detail {

/// The phase name for what GCC or Clang gives as __PRETTY_FUNCTION__: the qualified name with its template arguments,
/// and without return type, parameters or anonymous namespaces. A lambda is `lambda:` and `line`. In a name past the
/// limit, template arguments shrink to their words. Text of any other shape comes back as it is.
std::string function_name(std::string_view signature, std::uint32_t line);

}  // namespace observatory::detail
