// A thread's share of each counter and histogram. Threads: the owner of the state.
#pragma once

#include "record/thread_state.h"

namespace observatory::detail {

/// The thread's cell for a live series, emptied if a removed one had it.
SeriesCell& claim_cell(ThreadState& thread, SeriesKey key);

/// The cell that it has claimed for `key`, else null. If there is room, its page is put where inline code looks.
SeriesCell* find_cell(ThreadState& thread, SeriesKey key) noexcept;

}  // namespace observatory::detail
