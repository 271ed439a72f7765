#pragma once

#include <array>
#include <mutex>

#include "base/no_destructor.h"

namespace observatory::detail {

/// Every lock of the core, in the order they may be taken. fork() takes them all, so the child finds each table whole.
/// No host code runs under any of them, apart from its allocator.
struct Locks {
  /// Held while profiling is switched on or off.
  std::mutex profiling;
  /// Held while threads are read. No recording thread waits for it.
  std::mutex collector;
  /// Guards the totals of exited threads and the sampler's. A snapshot holds it only to copy them.
  std::mutex retired;
  /// Held briefly to add a name, path or series.
  std::mutex registry;
  /// Nothing is allocated under this one.
  std::mutex thread_list;
  std::mutex slowest;
  std::mutex callbacks;
  std::mutex clock;

  std::array<std::mutex*, 8> in_order() noexcept {
    return {&profiling, &collector, &retired, &registry, &thread_list, &slowest, &callbacks, &clock};
  }
};

inline constinit NoDestructor<Locks> locks;

}  // namespace observatory::detail
