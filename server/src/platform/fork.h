// Keeps a child of fork() from using its parent's servers.
#pragma once

#include <cstdint>
#include <mutex>

#include "platform/signal_blocker.h"

namespace observatory::server_detail {

/// Holds the mutex that fork() takes, so no fork() happens while it lives. Never allocate or block under it.
class ForkLock {
 public:
  ForkLock() noexcept;

 private:
  detail::SignalBlocker signal_blocker_;
  std::lock_guard<std::mutex> lock_;
};

/// Identifies the process that constructed it. Threads: any.
class ProcessId {
 public:
  ProcessId() noexcept;
  /// False in a child, where the parent's threads are gone and their locks may be held for ever.
  [[nodiscard]] bool is_current() const noexcept;
  /// The same with no system call, except that a child of vfork() passes for its parent.
  [[nodiscard]] bool is_current_cached() const noexcept;

 private:
  int pid_;              ///< Detects a child that was made without the fork handlers.
  std::uint64_t forks_;  ///< Detects a descendant that reuses the pid.
};

}  // namespace observatory::server_detail
