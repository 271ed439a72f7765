// Memory by phase. An allocation touches only the innermost frame; its peak moves outward as frames close.
// Threads: the owner of the state, unobserved.
#pragma once

#include "record/thread_state.h"

namespace observatory::detail {

/// Files the peaks of the innermost frame, which is closing, and hands them to its caller.
void finish_peaks(ThreadState& thread) noexcept;

/// Lets the frame below `frame` know of a peak reached inside it.
void pass_peak_down(const Frame& frame, Frame& below) noexcept;

/// A host that records in its allocator will record freeing the snapshot, though it never saw it allocated. This
/// counts its bytes as live, and charges them to no phase. Call it observed.
void hand_to_host(Snapshot& snapshot) noexcept;

}  // namespace observatory::detail
