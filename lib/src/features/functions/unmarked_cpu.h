// The CPU time of the host's threads that record nothing: the process's, less that of the others and of the library's.
// Threads: any, with recording suppressed.
#pragma once

#include "recorder/thread_state.h"

namespace observatory::detail {

/// At the start. The CPU clocks have the time of the programs that the process was before an exec().
void leave_out_earlier_cpu_time() noexcept;

/// For its owner, at its first record or later, and as it exits.
void note_recording_thread(ThreadState& thread) noexcept;
void note_last_cpu_time(ThreadState& thread) noexcept;

/// Under the retired lock.
void retire_cpu_time(const ThreadState& thread) noexcept;

/// Neither ever falls.
struct UnmarkedCpu {
  double ns = 0;
  double while_sampled_ns = 0;
};

/// A reading that others are counted from must be exact.
enum class UnmarkedReading { exact, may_lag };

/// `process_cpu_ns` counts from the start, and was read before the call. `was_sampled` is of the time since the last
/// one. Under the collector lock.
UnmarkedCpu read_unmarked_cpu(double process_cpu_ns, bool was_sampled, UnmarkedReading reading);

/// For the child of a fork(), which has one thread.
void restart_unmarked_cpu() noexcept;

}  // namespace observatory::detail
