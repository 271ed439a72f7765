// Writes a thread's calls to the trace. None of it allocates or takes a lock.
// Threads: the owner of the state, with recording suppressed.
#pragma once

#include <cstdint>

#include "recorder/thread_state.h"
#include "features/trace/trace_store.h"

namespace observatory::detail {

/// The innermost call stops running on this thread, because it ends or its Task is suspended.
void trace_top_slowly(ThreadState& thread, Stamp now) noexcept;

/// `open_ns` is how long it has been open on its thread's timeline, which says nothing if that is CPU time.
inline void trace_top(ThreadState& thread, Stamp now, std::uint64_t open_ns) noexcept {
  if (open_ns >= shortest_traced_ns || thread.top.get()->has(has_wall_start)) trace_top_slowly(thread, now);
}

/// The innermost call ends past its budget.
void trace_overrun(const ThreadState& thread, Stamp now, std::uint64_t budget_ns) noexcept;

/// Leaves the name of a thread that is exiting behind its calls, which it therefore outlives.
void trace_thread_exit(const ThreadState& thread) noexcept;

/// The wall time at which a call began, waits included.
inline std::int64_t wall_start_ns(const ThreadState& thread, const Frame& frame) noexcept {
  return frame.has(has_wall_start) ? frame.wall_start.get().ns() : thread.wall_ns_at(frame.started());
}

}  // namespace observatory::detail
