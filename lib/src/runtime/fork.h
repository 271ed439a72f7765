#pragma once

namespace observatory::detail {

/// Has the child of each fork() start again from zero, with the forking thread's phases still open.
/// Called once, by start_up().
void prepare_for_fork() noexcept;

}  // namespace observatory::detail
