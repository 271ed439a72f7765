// Reads a thread's phases while it runs, without ever making it wait.
// Threads: any, unobserved, under the collector lock.
#pragma once

#include <observatory/snapshot.h>

#include <vector>

#include "collect/path_totals.h"
#include "record/thread_state.h"

namespace observatory::detail {

/// Adds all that the thread has recorded to `totals`, its running phases included, and gives its stack.
std::vector<OpenPhase> read_phases(ThreadState& thread, TotalsByPath& totals);

}  // namespace observatory::detail
