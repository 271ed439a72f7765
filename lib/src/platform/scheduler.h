// What the kernel says of one of this process's threads, by its id. Nothing where /proc does not say. Threads: any.
#pragma once

#include <cstdint>
#include <optional>

namespace observatory::detail {

/// How long it has waited for a core since it started, up to the last time that it got one. Safe in a signal handler.
std::optional<std::int64_t> read_run_delay_ns(std::uint64_t thread) noexcept;

struct ThreadStatus {
  bool runnable = false;
  std::uint64_t sleeps = 0;           ///< Voluntary context switches.
  std::uint64_t blocked_signals = 0;  ///< Bit zero is signal one.
};

std::optional<ThreadStatus> read_thread_status(std::uint64_t thread) noexcept;

}  // namespace observatory::detail
