// After pthread_exit() in main, the process exits on whichever thread ends last, so the core's threads must end when
// the host's have. Threads: any.
#pragma once

#include "recorder/thread_state.h"

namespace observatory::detail {

/// Also knows of a thread that ended without telling us, for which it may make a system call.
bool still_runs(const ThreadState& thread) noexcept;

bool any_thread_records() noexcept;

/// Whether all threads that record have ended, and the main thread too or there is no /proc to tell.
bool may_be_last_thread() noexcept;

/// Set on a thread of the core that may record as it ends, in a host's allocator, and must then start no successor.
extern OBS_DETAIL_TLS bool starts_no_threads;

}  // namespace observatory::detail
