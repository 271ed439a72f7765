#pragma once

#include <cstdint>

#include "record/thread_state.h"

namespace observatory::detail {

/// Ends the recorder of the innermost frame, a Capture that is closing. `result`, if given, gets its tree.
/// Threads: the owner of the state, unobserved.
void finish_recorder(ThreadState& thread, std::uint64_t duration_ns, Snapshot* result) noexcept;

}  // namespace observatory::detail
