// Memory by phase. An allocation touches only the innermost frame; its peak moves outward as frames close.
// Threads: the owner of the state, with recording suppressed.
#pragma once

#include "record/thread_state.h"

namespace observatory::detail {

/// Stores the peaks of the innermost frame, which is closing, and propagates them to its caller.
void finish_peaks(ThreadState& thread) noexcept;

/// Lets the frame below `frame` know of a peak reached inside it.
void propagate_peak(const Frame& frame, Frame& below) noexcept;

/// A host that records in its allocator will record freeing the snapshot, though it never saw it allocated. This
/// counts its bytes as live, and charges them to no phase. Do not suppress recording around it.
void count_as_live(Snapshot& snapshot) noexcept;

}  // namespace observatory::detail
