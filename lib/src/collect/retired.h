// What exited threads have recorded. Threads: any, with recording suppressed.
#pragma once

#include <vector>

#include "recorder/registry/path_totals.h"
#include "recorder/thread_state.h"

namespace observatory::detail {

/// Under the retired lock.
TotalsByPath& retired_paths();

/// Folds the calling thread, which is exiting, into the totals. It takes time linear in what that thread recorded.
void retire_calling_thread(ThreadState& thread) noexcept;

/// Retires the threads that ended without doing so themselves.
void retire_vanished_threads();

/// As that, for a bounded number of threads at each call, by turns. Each takes a system call to ask after.
void retire_some_vanished_threads();

}  // namespace observatory::detail
