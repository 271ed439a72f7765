// Splits self time into computing, blocked and preempted. A stretch is the time between two transitions, and any wait
// lies within one. So a transition that ends a stretch long enough for a wait compares the CPU clock with the wall's.
#pragma once

#include "recorder/thread_state.h"

namespace observatory::detail {

/// Charges the innermost phase with its waits since `last_stamp`. Gives a stamp from after that work, so that a short
/// phase which follows does not pay for it. Threads: the owner, with recording suppressed.
Stamp end_stretch(ThreadState& thread, Stamp now) noexcept;

/// Starts, pauses or resumes the meter of any thread, which may be in the middle of a wait. Under the profiling lock.
void apply_cpu_switch(ThreadState& thread) noexcept;

/// Has the thread's next transition use a meter that another thread started. Threads: the owner.
void adopt_off_cpu_meter(ThreadState& thread) noexcept;

/// Starts or stops it, as the settings ask. Threads: the owner.
void follow_cpu_profiling(ThreadState& thread) noexcept;

/// For the child of a fork(), whose CPU clock starts again.
void forget_off_cpu_meter(ThreadState& thread) noexcept;

/// The waits of the stretch that has not ended. It errs on the low side. Threads: any.
OffCpuTime running_off_cpu_time(const ThreadState& thread) noexcept;

}  // namespace observatory::detail
