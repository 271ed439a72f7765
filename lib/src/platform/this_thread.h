// The calling thread, as the system knows it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "base/utf8.h"

namespace observatory::detail {

std::uint64_t os_thread_id() noexcept;
CleanText os_thread_name() noexcept;

/// It ends in a NUL, and may be no valid UTF-8. Reading it is safe in a signal handler, and takes little stack.
using RawThreadName = std::array<char, 17>;
RawThreadName raw_thread_name() noexcept;

/// How often it has given up its core by itself. Nothing where the system will not say.
std::optional<std::uint64_t> read_own_sleeps() noexcept;

/// Has each thread that exits with a value pass that to `on_exit`, after its C++ thread-locals are destroyed.
/// Called once, before the two below.
void call_at_thread_exit(void (*on_exit)(void* value)) noexcept;

/// Says whether it is set.
bool set_thread_exit_value(void* value) noexcept;

/// Null for none. In a plugin, reaching a thread-local can allocate, and this never does.
void* thread_exit_value() noexcept;

}  // namespace observatory::detail
