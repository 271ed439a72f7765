// set_profiling() and OBSERVATORY_PROFILE. Threads: any, with recording suppressed.
#pragma once

#include <observatory/settings.h>

#include <optional>

#include "recorder/thread_state.h"

namespace observatory::detail {

/// Called once, by start_up().
void profiling_from_environment() noexcept;

/// Puts as much of `wanted` in force as can work. Without it, what was last wanted.
void change_profiling(std::optional<Profiling> wanted);

/// Starts the thread's timer and the thread that sums the samples, if functions are on.
void sample_functions_of(ThreadState& thread) noexcept;

/// For the child of a fork(), which has neither timers nor that thread until it records.
void restart_profiling_in_child() noexcept;

}  // namespace observatory::detail
