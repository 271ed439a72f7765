#pragma once

#include <array>
#include <mutex>

#include "base/no_destructor.h"

namespace observatory::detail {

/// The core's locks, in the order they may be taken. No host code runs under any of them, apart from its allocator.
struct Locks {
  // These can be held for as long as a snapshot takes. What they guard starts afresh in the child of a fork(), so
  // fork() does not wait for them.

  /// Held while a report is written to the path of OBSERVATORY_REPORT.
  std::mutex report;
  /// Held while profiling is switched on or off.
  std::mutex profiling;
  /// Held while threads are read. No recording thread waits for it.
  std::mutex collector;
  /// Guards the totals of exited threads and the sampler's. A snapshot holds it only to copy them.
  std::mutex retired;

  // These are held briefly, and fork() takes them so that the child finds each table whole.

  /// Held to add a name, path or series.
  std::mutex registry;
  /// Nothing is allocated under this one.
  std::mutex thread_list;
  std::mutex slowest;
  std::mutex callbacks;
  std::mutex clock;

  static constexpr std::size_t first_brief = 4;
  std::array<std::mutex*, 9> in_order() noexcept {
    return {&report, &profiling, &collector, &retired, &registry, &thread_list, &slowest, &callbacks, &clock};
  }
};

inline constinit NoDestructor<Locks> locks;

}  // namespace observatory::detail
