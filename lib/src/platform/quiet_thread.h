#pragma once

#include <observatory/detail/config.h>

#include <cstdint>
#include <functional>
#include <thread>

namespace observatory::detail {

/// Starts a named thread that none of the host's signals can land on, and that inherits neither a real-time policy nor
/// a narrowed affinity from the caller. `name` is a literal of at most 15 bytes. Throws std::system_error.
OBS_DETAIL_API std::thread start_quiet_thread(const char* name, std::function<void()> body);

/// Whether the calling thread is such a one.
bool is_quiet_thread() noexcept;

/// Counts a thread only while its body runs, so it is never above the kernel's count of them.
/// Aligned to its size, or Clang would call libatomic for it.
struct alignas(8) QuietThreadCount {
  std::int32_t process = 0;  ///< A child of fork() has none of its parent's threads.
  std::int16_t running = 0;
  std::uint16_t changes = 0;  ///< Tells that `running` held between two readings.

  bool operator==(const QuietThreadCount& other) const noexcept = default;
};

/// Of this process. Threads: any.
OBS_DETAIL_API QuietThreadCount quiet_thread_count() noexcept;

/// By its id. Threads: any.
bool is_quiet_thread(std::uint64_t thread) noexcept;

/// The CPU time of all, live or ended. Threads: any.
std::int64_t quiet_threads_cpu_ns() noexcept;

/// For the child of a fork(), which has none of them.
void forget_quiet_threads() noexcept;

}  // namespace observatory::detail
