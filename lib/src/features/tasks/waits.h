// The time that each path has spent suspended in a Task, and its calls that are suspended now.
// Threads: any, with recording suppressed.
#pragma once

#include "recorder/registry/path_totals.h"
#include "recorder/thread_state.h"

namespace observatory::detail {

/// These two keep the cells of a thread that has exited. The first does all that can fail. Under the retired lock.
void make_room_for_waits(const ThreadState& thread);
void retire_waits(const ThreadState& thread) noexcept;

/// Reads every thread, and gives the paths that have been suspended their wait and their number of open calls.
/// It errs on the low side.
void add_waits(TotalsByPath& paths);

}  // namespace observatory::detail
