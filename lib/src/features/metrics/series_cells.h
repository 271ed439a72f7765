// A thread's share of each counter and histogram. Threads: the owner of the state.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "features/table.h"
#include "recorder/cell_memory.h"
#include "recorder/feature_parts.h"
#include "recorder/registry/metric_table.h"
#include "recorder/thread_state.h"

namespace observatory::detail {

/// The cells of consecutive series, and beside them what counters were given in fractions, as the bits of a double.
struct SeriesPage : InCellMemory {
  std::array<SeriesCell, cells_per_page> cells{};
  std::array<Sum, cells_per_page> fractions{};

  /// The page whose first cell this is.
  static SeriesPage& of(SeriesCell* first) noexcept { return *reinterpret_cast<SeriesPage*>(first); }
};

/// A histogram's cell points at a Block<Sum> laid out like this: the address of the bounds, the bits of the sum, and
/// a count for each bound and for infinity.
struct HistogramWords {
  static constexpr std::size_t bounds = 0;
  static constexpr std::size_t sum = 1;
  static constexpr std::size_t first_count = 2;
};

struct SeriesPages final : ThreadPart {
  static constexpr FeatureId feature = FeatureId::metrics;

  ~SeriesPages() override;
  void clear() noexcept override;

  std::atomic<Block<Page>*> directory{nullptr};
  std::span<Page> pages;  ///< The items of `directory`.
};

/// The thread's cell for a live series, emptied if a removed one had it.
SeriesCell& claim_cell(ThreadState& thread, SeriesKey key);

/// The cell that it has claimed for `key`, else null. If there is room, its page is put where inline code looks.
SeriesCell* find_cell(ThreadState& thread, SeriesKey key) noexcept;

/// The sum of the fractions of the counter that has this claimed cell, as the bits of a double.
inline Sum& fraction_beside(SeriesCell& cell, SeriesKey key) noexcept {
  const std::uint32_t place = slot_of(key) % cells_per_page;
  return SeriesPage::of(&cell - place).fractions[place];
}

/// Tells the black box where these cells are. Threads: any.
void write_series_layout() noexcept;

}  // namespace observatory::detail
