// Reads a thread's phases while it runs, without ever making it wait. Threads: any, with recording suppressed.
#pragma once

#include <cstdint>
#include <vector>

#include "recorder/thread_state.h"
#include "recorder/registry/path_totals.h"

namespace observatory::detail {

/// Adds all that the thread has recorded to `totals`, its running phases included, and gives its stack, outermost
/// first. Its time outside every phase is the root's self time.
std::vector<OpenPhase> read_phases(ThreadState& thread, TotalsByPath& totals);

}  // namespace observatory::detail
