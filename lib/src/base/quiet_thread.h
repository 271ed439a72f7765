#pragma once

#include <observatory/detail/config.h>

#include <functional>
#include <thread>

namespace observatory::detail {

/// Starts a named thread that none of the host's signals can land on, and that inherits neither a real-time policy nor
/// a narrowed affinity from the caller. `name` is a literal of at most 15 bytes that starts with "obs-", by which the
/// server tells the library's threads from the host's. Throws std::system_error.
OBS_DETAIL_API std::thread start_quiet_thread(const char* name, std::function<void()> body);

}  // namespace observatory::detail
