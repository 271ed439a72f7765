#pragma once

#include <mutex>

#include "base/immortal.h"

namespace observatory::detail {

/// Every lock of the core, in the order they may be taken. fork() takes them all, so the child finds each table whole.
/// No host code runs under any of them, apart from its allocator.
struct Locks {
  /// Held while threads are read. Recording never waits for it.
  std::mutex collector;
  /// Held briefly to add a name, path, series or thread.
  std::mutex registry;
  std::mutex slowest;
  std::mutex callbacks;
  std::mutex clock;
};

inline constinit Immortal<Locks> locks;

}  // namespace observatory::detail
