#pragma once

namespace observatory::detail {

/// Runs `job` in a copy of this process that has only the calling thread, waits for it, and says whether it ended.
/// It is for a signal handler that may have interrupted malloc(): a job that hangs or crashes there takes only the copy
/// with it. No fork handler runs, and the host gets no SIGCHLD. Threads: any, also in a signal handler.
bool run_in_process_copy(void (*job)() noexcept) noexcept;

}  // namespace observatory::detail
