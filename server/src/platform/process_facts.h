// What the system says of this process. Threads: any.
#pragma once

#include <functional>
#include <optional>

namespace observatory::server_detail {

int process_id() noexcept;

/// Null if it is unset, and in a set-uid or set-gid program.
const char* environment_variable(const char* name) noexcept;

/// Each is absent if it cannot be read, and a limit also if there is none.
struct ProcessFigures {
  std::optional<double> cpu_seconds;
  std::optional<double> resident_bytes;
  std::optional<double> virtual_bytes;
  std::optional<double> max_virtual_bytes;
  std::optional<double> open_descriptors;
  std::optional<double> max_descriptors;
  std::optional<double> threads;
  std::optional<double> started_unix_seconds;
};

ProcessFigures read_process_figures();

/// Whether main() has called pthread_exit(), and only the library's threads are left. False when in doubt.
[[nodiscard]] bool have_host_threads_ended();

/// Runs `body`, and then puts back the disposition that SIGPIPE had.
void keeping_sigpipe(const std::function<void()>& body);

}  // namespace observatory::server_detail
