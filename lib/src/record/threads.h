// A thread's life: its state is made at its first record and handed to the collector when it exits.
#pragma once

#include <cstdint>
#include <vector>

#include "base/immortal.h"
#include "record/thread_state.h"

namespace observatory::detail {

/// Every state that is not yet folded into the totals of exited threads, oldest first.
/// Threads: under the registry lock. A state is freed only under the collector lock, after it has left this list.
inline constinit Immortal<std::vector<ThreadState*>> all_threads;

/// The states stay valid while the collector lock is held.
void copy_threads(std::vector<ThreadState*>& threads);

/// Called once, by start_up().
void prepare_threads() noexcept;

ThreadState* ready_thread_slowly() noexcept;

/// The calling thread's state, made if need be and caught up with its mail. Null if the thread cannot record.
inline ThreadState* ready_thread() noexcept {
  ThreadState& thread = current_state();
  return thread.has(cannot_record | any_mail) ? ready_thread_slowly() : &thread;
}

/// As ready_thread(), but null for a thread that has recorded nothing so far.
inline ThreadState* ready_thread_if_any() noexcept {
  return current_state().has(cannot_record) ? nullptr : ready_thread();
}

/// Tells every thread to look at the settings before it next records, and has the calling one do so now.
void announce_settings() noexcept;

std::uint64_t os_thread_id() noexcept;

}  // namespace observatory::detail
