#pragma once

namespace observatory::server_detail {

/// Whether main() has called pthread_exit() and all other threads of the host have ended, so that only the library's
/// keep the process alive. False when in doubt.
[[nodiscard]] bool have_host_threads_ended() noexcept;

}  // namespace observatory::server_detail
