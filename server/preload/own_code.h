#pragma once

#include <cstdint>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the names are the linker's.
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start;
extern "C" [[gnu::visibility("hidden")]] const char _etext;

namespace observatory::preload {

/// Whether an instruction is in this library.
inline bool is_own_code(const void* address) noexcept {
  const auto number = [](const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); };
  return number(address) >= number(&__ehdr_start) && number(address) < number(&_etext);
}

}  // namespace observatory::preload
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
