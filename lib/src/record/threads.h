// A thread's life: its state is made at its first record and handed to the collector when it exits.
#pragma once

#include <cstdint>

#include "record/thread_state.h"

namespace observatory::detail {

/// Called once, by start_up().
void prepare_threads() noexcept;

ThreadState* ready_thread_slowly() noexcept;

/// The calling thread's state, made if need be and with its pending requests done. Null if the thread cannot record.
inline ThreadState* ready_thread() noexcept {
  ThreadState& thread = current_state();
  return thread.has(cannot_record | pending_requests) ? ready_thread_slowly() : &thread;
}

/// As ready_thread(), but null for a thread that has recorded nothing so far.
inline ThreadState* ready_thread_if_any() noexcept {
  return current_state().has(cannot_record) ? nullptr : ready_thread();
}

/// Sets one of `pending_requests` on every thread, which acts on it before it next records. The caller does so now.
void request_from_all_threads(ThreadFlag request) noexcept;

std::uint64_t os_thread_id() noexcept;

}  // namespace observatory::detail
