// A process whose main() has called pthread_exit() ends with its last thread. The library's own must not count: they
// block every signal, so only SIGKILL would end it.
#pragma once

namespace observatory::server_detail {

/// Whether only the library's threads are left. False when in doubt.
[[nodiscard]] bool have_host_threads_ended();

/// Calls exit(0), as the host's last thread would have. Returns if another server has done so.
void exit_for_host() noexcept;

}  // namespace observatory::server_detail
