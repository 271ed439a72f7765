// A thread's share of each counter and histogram. Threads: the owner of the state.
#pragma once

#include "recorder/thread_state.h"
#include "recorder/registry/metric_table.h"

namespace observatory::detail {

/// The thread's cell for a live series, emptied if a removed one had it.
SeriesCell& claim_cell(ThreadState& thread, SeriesKey key);

/// The cell that it has claimed for `key`, else null. If there is room, its page is put where inline code looks.
SeriesCell* find_cell(ThreadState& thread, SeriesKey key) noexcept;

/// The sum of the fractions of the counter that has this claimed cell, as the bits of a double.
inline Sum& fraction_beside(SeriesCell& cell, SeriesKey key) noexcept {
  const std::uint32_t place = slot_of(key) % cells_per_page;
  return SeriesPage::of(&cell - place).fractions[place];
}

}  // namespace observatory::detail
