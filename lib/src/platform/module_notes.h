#pragma once

#include <functional>
#include <string_view>

namespace observatory::detail {

/// Calls `visit(content, module)` for each loaded module that has an ELF note of this owner. The program's own name is
/// empty. Threads: any.
void for_each_module_note(std::string_view owner, const std::function<void(const char*, const char*)>& visit) noexcept;

}  // namespace observatory::detail
