// What keeps a child of fork() apart from its parent's servers.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <mutex>

#include "base/signal_blocker.h"

namespace observatory::server_detail {

/// No fork() happens while one lives. Never allocate or block under it.
class NoFork {
 public:
  NoFork() noexcept;

 private:
  detail::SignalBlocker signal_blocker_;
  std::lock_guard<std::mutex> lock_;
};

/// Remembers the process that made it. Threads: any.
class Birthplace {
 public:
  Birthplace() noexcept;
  /// False in a child, where the parent's threads are gone and their locks may be held for ever.
  [[nodiscard]] bool is_here() const noexcept;

 private:
  pid_t pid_;            ///< Tells a child that was made without the fork handlers.
  std::uint64_t forks_;  ///< Tells a descendant that was given the same pid.
};

}  // namespace observatory::server_detail
