// Samples stacks. Each thread has a timer on its own CPU clock, which therefore signals it only while it computes.
// Threads: any, with recording suppressed. The handler is changed under the profiling lock.
#pragma once

#include "recorder/thread_state.h"

namespace observatory::detail {

/// Installs the signal's handler and says so, or records as a problem why it must not.
bool install_sample_handler() noexcept;

/// False if the host has replaced the handler, which is recorded as a problem.
bool check_sample_handler() noexcept;

/// Stops every timer, and takes the handler away unless the host has.
void remove_sample_handler() noexcept;

/// Unless it runs, functions are off, or the thread blocks the signal.
void start_sample_timer(ThreadState& thread) noexcept;
void stop_sample_timer(ThreadState& thread) noexcept;

}  // namespace observatory::detail
