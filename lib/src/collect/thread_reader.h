// Reads a thread's phases while it runs, without ever making it wait. Threads: any, with recording suppressed.
#pragma once

#include <vector>

#include "recorder/registry/path_totals.h"
#include "recorder/thread_state.h"

namespace observatory::detail {

/// Adds all that the thread has recorded to `totals`, its running phases included. Its time outside every phase is the
/// root's self time. `stack`, if given, gets its open phases, outermost first.
void read_phases(ThreadState& thread, TotalsByPath& totals, std::vector<OpenPhase>* stack = nullptr);

}  // namespace observatory::detail
