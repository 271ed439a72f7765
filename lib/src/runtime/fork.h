#pragma once

namespace observatory::detail {

/// Has the child of each fork() start again from zero, with the forking thread's phases still open.
/// Called once, by start_up().
void prepare_for_fork() noexcept;

/// As run_in_process_copy(), for a job that needs the library's locks and all that has been recorded.
/// Threads: the one that exits.
bool run_apart_from_host(void (*job)() noexcept) noexcept;

}  // namespace observatory::detail
