// Recording inside a signal handler works, but for what needs memory or a lock: the handler may have interrupted
// malloc(). Threads: any.
#pragma once

#include <string_view>

namespace observatory::detail {

bool in_signal_handler() noexcept;

/// Cheaper on a thread that keeps signals blocked, but it misses a handler whose mask the thread has just had outside.
bool probably_in_signal_handler() noexcept;

/// False inside a signal handler, and then the record of `what` is counted as dropped. It makes a system call, so ask
/// only when about to allocate.
bool may_allocate_for(std::string_view what) noexcept;

}  // namespace observatory::detail
