// A thread's life: its state is made at its first record and handed to the collector when it exits.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/utf8.h"
#include "recorder/thread_state.h"

namespace observatory::detail {

/// Called once, by start_up().
void prepare_threads() noexcept;

/// The calling thread's state, or null. In a plugin, reaching a thread-local can allocate, and this never does.
const ThreadState* state_in_signal_handler() noexcept;

ThreadState* ready_thread_slowly() noexcept;
void count_dropped_record(std::string_view what) noexcept;

/// Makes the calling thread whole again if a longjmp() out of a signal handler has left a record unfinished.
void finish_interrupted_record() noexcept;

/// Whether it can record and has no pending requests. A state that cannot has no `fast_limit`.
[[gnu::always_inline]] inline bool is_ready(const ThreadState& thread) noexcept {
  return !thread.has(pending_requests) && thread.fast_limit.own() != nullptr;
}

/// The calling thread's state, made if need be and with its pending requests done. Null if the thread cannot record.
inline ThreadState* ready_thread(ThreadState& thread = current_state()) noexcept {
  return is_ready(thread) ? &thread : ready_thread_slowly();
}

/// As ready_thread(), for a record of `what`. One that is refused because of a signal handler is counted.
inline ThreadState* ready_thread_for(std::string_view what) noexcept {
  ThreadState* thread = ready_thread();
  if (thread == nullptr) count_dropped_record(what);
  return thread;
}

/// As ready_thread(), but null for a thread that has recorded nothing so far.
inline ThreadState* ready_thread_if_any(ThreadState& thread = current_state()) noexcept {
  return thread.has(cannot_record) ? nullptr : ready_thread(thread);
}

/// Sets one of `pending_requests` on every thread, which acts on it before it next records. The caller does so now.
void request_from_all_threads(ThreadFlag request) noexcept;

/// What the host has named the calling thread, whose state this is, else what the operating system calls it.
CleanText own_thread_name(const ThreadState& thread) noexcept;

}  // namespace observatory::detail
