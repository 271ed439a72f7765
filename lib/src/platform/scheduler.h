// What the kernel says of one of this process's threads, by its id. Nothing where /proc does not say. Threads: any.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "platform/signal_frames.h"
#include "platform/this_process.h"

namespace observatory::detail {

/// How long it has waited for a core since it started, up to the last time that it got one. Safe in a signal handler.
std::optional<std::int64_t> read_run_delay_ns(std::uint64_t thread) noexcept;

struct ThreadStatus {
  bool runnable = false;
  std::uint64_t sleeps = 0;           ///< Voluntary context switches.
  std::uint64_t blocked_signals = 0;  ///< Bit zero is signal one.
  bool may_have_filter = true;        ///< Of system calls, by seccomp.
};

std::optional<ThreadStatus> read_thread_status(std::uint64_t thread) noexcept;

/// The start of one of its files under /proc. `name` starts with a slash. Empty, with errno set, if it cannot be read.
std::string_view read_task_file(std::uint64_t thread, std::string_view name, std::span<char> buffer) noexcept;

/// Whether it is in sigwait() or the like, during which its mask lacks the signals that it waits for.
bool waits_for_a_signal(std::uint64_t thread) noexcept;

/// The ids of all this process's threads.
std::vector<std::uint64_t> list_thread_ids();

/// Empty if it cannot be read.
std::string_view read_thread_name(std::uint64_t thread, std::span<char> buffer) noexcept;

/// False unless the kernel says that `process` has no such thread.
bool is_thread_gone(ProcessId process, std::uint64_t thread) noexcept;

}  // namespace observatory::detail
