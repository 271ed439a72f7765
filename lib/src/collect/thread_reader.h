// Reads a thread's phases while it runs, without ever making it wait. Threads: any, with recording suppressed.
#pragma once

#include <cstdint>
#include <vector>

#include "record/thread_state.h"
#include "registry/path_totals.h"

namespace observatory::detail {

/// An entry of a thread's stack. Direct recursion is one entry.
struct OpenCall {
  Token token = 0;
  const Name* name = nullptr;
  std::uint64_t open_ns = 0;  ///< On the thread's own clock.
};

/// Adds all that the thread has recorded to `totals`, its running phases included, and gives its stack, outermost
/// first.
std::vector<OpenCall> read_phases(ThreadState& thread, TotalsByPath& totals);

}  // namespace observatory::detail
