#pragma once

#include <array>
#include <mutex>

#include "base/no_destructor.h"

namespace observatory::detail {

/// The locks that the core's parts share, in the order they may be taken. No host code runs under any of them, apart
/// from its allocator. A feature may have one of its own, under which it takes no other.
struct Locks {
  // These can be held for as long as a snapshot takes. What they guard starts afresh in the child of a fork(), so
  // fork() does not wait for them.

  /// Held while a report is written to the path of OBSERVATORY_REPORT.
  std::mutex report;
  /// Held while a setting changes.
  std::mutex settings;
  /// Held while threads are read. No recording thread waits for it.
  std::mutex collector;
  /// Guards the totals of exited threads, and keeps each listed thread listed. A snapshot holds it to copy them.
  std::mutex retired;
  /// Held by a feature for slow work of its own, such as reading symbols.
  std::mutex slow_features;

  // These are held briefly, and fork() takes them so that the child finds each table whole.

  /// Held around the dynamic loader's lock, which the child of a fork() would find taken for good.
  std::mutex loader;
  /// Held to add a name, path or series.
  std::mutex registry;
  /// Nothing is allocated under this one.
  std::mutex thread_list;
  /// Guards the features' small lists.
  std::mutex features;
  std::mutex clock;
  /// Guards the memory and the notes of the black box. Nothing is allocated under it.
  std::mutex cells;

  static constexpr std::size_t first_brief = 5;
  std::array<std::mutex*, 11> in_order() noexcept {
    return {&report,   &settings,    &collector, &retired, &slow_features, &loader,
            &registry, &thread_list, &features,  &clock,   &cells};
  }
};

inline constinit NoDestructor<Locks> locks;

}  // namespace observatory::detail
