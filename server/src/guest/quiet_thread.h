#pragma once

#include <functional>
#include <thread>

namespace observatory::server_detail {

/// Starts a named thread that none of the host's signals can land on. `name` is a literal of at most 15 bytes.
/// Throws std::system_error.
std::thread start_quiet_thread(const char* name, std::function<void()> body);

}  // namespace observatory::server_detail
