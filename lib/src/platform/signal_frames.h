// Whether the calling thread runs a signal handler. Threads: any, also in one. Both change errno.
#pragma once

#include <cstdint>

namespace observatory::detail {

/// Bit zero is signal one.
std::uint64_t blocked_signals() noexcept;

/// Whether one of the innermost 64 frames of this stack is the kernel's call of a handler.
bool stack_has_signal_frame() noexcept;

}  // namespace observatory::detail
