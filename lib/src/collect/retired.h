// What exited threads have recorded. Threads: any, with recording suppressed.
#pragma once

#include <vector>

#include "features/metrics/series_totals.h"
#include "features/tasks/waits.h"
#include "recorder/thread_list.h"
#include "recorder/registry/path_totals.h"

namespace observatory::detail {

struct RetiredTotals {
  TotalsByPath paths;
  SeriesTotals series;
  WaitsByPath waits;
};

/// A thread that records after its last destructor, as one can inside free(), ends without telling us.
bool has_exited(const ThreadState& thread) noexcept;

/// Under the retired lock.
RetiredTotals& retired_totals();

/// Gives the threads that are not retired, and calls `copy` with the totals of those that are. Each thread is in
/// exactly one of the two, even if it exits while the caller reads it.
template <class Copy>
std::vector<ThreadRef> split_threads(Copy copy) {
  const std::lock_guard lock(locks->retired);
  copy(std::as_const(retired_totals()));
  return all_threads.copy();
}

/// Folds the calling thread, which is exiting, into the totals. It takes time linear in what that thread recorded.
void retire_calling_thread(ThreadState& thread) noexcept;

/// Retires the threads that ended without doing so themselves.
void retire_vanished_threads();

/// As that, for a bounded number of threads at each call, by turns. Each takes a system call to ask after.
void retire_some_vanished_threads();

}  // namespace observatory::detail
