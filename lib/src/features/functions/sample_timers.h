// Samples each thread's stack while it computes.
// Threads: any, with recording suppressed. The handler is changed under the settings lock.
#pragma once

#include "recorder/profiling_switch.h"
#include "recorder/thread_state.h"

namespace observatory::detail {

inline constinit ProfilingSwitch functions_switch;

/// Installs the signal's handler and says so, or records as a problem why it must not.
bool install_sample_handler() noexcept;

/// False if the host has replaced the handler, which is recorded as a problem.
bool check_sample_handler() noexcept;

/// Stops every timer, and takes the handler away unless the host has.
void remove_sample_handler() noexcept;

/// Unless it runs, functions are off, or the thread blocks the signal.
void start_sample_timer(ThreadState& thread) noexcept;

/// For a thread that has exited, which can get none afterwards.
void stop_sample_timer(ThreadState& thread) noexcept;

}  // namespace observatory::detail
