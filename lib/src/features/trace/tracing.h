// Writes a thread's calls to the trace. None of it allocates or takes a lock.
// Threads: the owner of the state, with recording suppressed.
#pragma once

#include <cstdint>
#include <optional>

#include "recorder/thread_state.h"

namespace observatory::detail {

/// The innermost call stops running on this thread, because it ends or its Task is suspended.
void trace_turn(ThreadState& thread, Stamp now) noexcept;

/// The innermost call ends past its budget.
void trace_overrun(const ThreadState& thread, Stamp now, std::uint64_t budget_ns) noexcept;

/// Leaves the name of a thread that is exiting behind its calls, which it therefore outlives.
void trace_thread_exit(const ThreadState& thread) noexcept;

/// The present turn of one of the thread's frames, or of a copy, up to `end_ns`. Nothing if the trace has no such call.
/// Threads: any.
std::optional<TracedCall> traced_call_of(const ThreadState& thread, const Frame& frame, std::int64_t end_ns) noexcept;

}  // namespace observatory::detail
