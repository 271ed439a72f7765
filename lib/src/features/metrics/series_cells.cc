#include "features/metrics/series_cells.h"

#include <bit>

#include "recorder/box/notes.h"

namespace observatory::detail {

SeriesPages::~SeriesPages() {
  for (std::size_t number = 0; number < pages.size(); ++number) {
    SeriesCell* page = pages[number].load(std::memory_order_relaxed);
    if (page == empty_page()) continue;
    for (std::size_t i = 0; i < cells_per_page; ++i) {
      const std::uint64_t value = page[i].value.load(std::memory_order_relaxed);
      if (value != 0 && series_slots[number * cells_per_page + i].metric->shape.type == MetricType::histogram) {
        Block<Sum>::free(reinterpret_cast<Block<Sum>*>(value));
      }
    }
    delete &SeriesPage::of(page);
  }
  Block<Page>::free(directory.load(std::memory_order_relaxed));
}

// The next record claims the cell again, which empties it.
void SeriesPages::clear() noexcept {
  for (const Page& page : pages) {
    for (SeriesCell& cell : std::span(page.load(std::memory_order_relaxed), cells_per_page)) {
      if (cell.key.load(std::memory_order_relaxed) != ~SeriesKey{0})
        cell.key.store(~SeriesKey{0}, std::memory_order_relaxed);
    }
  }
}

SeriesCell* find_cell(ThreadState& thread, SeriesKey key) noexcept {
  const std::uint32_t number = slot_of(key) / cells_per_page;
  const SeriesPages* own = thread.parts.find<SeriesPages>();
  if (own == nullptr || number >= own->pages.size()) return nullptr;
  SeriesCell* page = own->pages[number].load(std::memory_order_relaxed);
  SeriesCell& cell = page[slot_of(key) % cells_per_page];
  if (cell.key.load(std::memory_order_relaxed) != key) return nullptr;
  Page& cached_page = thread.cached_pages[number % cached_page_count];
  if (cached_page.load(std::memory_order_relaxed) == empty_page()) {
    // set_enabled() switches off and then empties these. This does the reverse, so one of the two empties it.
    cached_page = page;
    if ((__atomic_load_n(&obs_detail_mode, __ATOMIC_SEQ_CST) & obs_detail_switched_on) == 0) cached_page = empty_page();
  }
  return &cell;
}

SeriesCell& claim_cell(ThreadState& thread, SeriesKey key) {
  const std::uint32_t page = slot_of(key) / cells_per_page;
  SeriesPages& own = thread.parts.ensure<SeriesPages>();
  if (page >= own.pages.size()) {
    auto* grown = Block<Page>::make(0, std::bit_ceil(page + 1));
    for (std::size_t i = 0; i < grown->size; ++i) {
      grown->items()[i].store(i < own.pages.size() ? own.pages[i].load(std::memory_order_relaxed) : empty_page(),
                              std::memory_order_relaxed);
    }
    own.pages = grown->items();
    thread.reclaimer.replace(own.directory, grown);
  }
  // The releases here pair with the acquires in read_series().
  if (own.pages[page].load(std::memory_order_relaxed) == empty_page()) {
    own.pages[page].store((new SeriesPage)->cells.data(), std::memory_order_release);
  }
  SeriesCell& cell = own.pages[page].load(std::memory_order_relaxed)[slot_of(key) % cells_per_page];
  if (cell.key.load(std::memory_order_relaxed) == key) return cell;

  cell.key.store(~SeriesKey{0}, std::memory_order_relaxed);
  if ((key & histogram_bit) == 0) {
    cell.value.store(0, std::memory_order_release);
    fraction_beside(cell, key).publish(0);
  } else if (const std::uint64_t block = cell.value.load(std::memory_order_relaxed)) {
    for (Sum& word : reinterpret_cast<Block<Sum>*>(block)->items().subspan(HistogramWords::sum)) word.publish(0);
  } else {
    const MetricEntry& metric = *series_slots[slot_of(key)].metric;
    const std::vector<double>& bounds = metric.shape.bounds;
    auto* words = Block<Sum>::make(0, static_cast<std::uint32_t>(HistogramWords::first_count + bounds.size() + 1));
    words->items()[HistogramWords::bounds].set(reinterpret_cast<std::uintptr_t>(metric.padded_bounds.data()));
    cell.value.store(reinterpret_cast<std::uintptr_t>(words), std::memory_order_release);
  }
  cell.key.store(key, std::memory_order_release);
  return cell;
}

void write_series_layout() noexcept {
  static constinit std::atomic<bool> has_layout{false};
  box::write_layout(has_layout, {{"thread.series", OBS_OFFSET(ThreadState, parts) + offset_of_part<SeriesPages>},
                                 {"series.directory", OBS_OFFSET(SeriesPages, directory)},
                                 {"series.per_page", cells_per_page},
                                 {"series.fractions", OBS_OFFSET(SeriesPage, fractions)},
                                 {"histogram.sum", HistogramWords::sum}});
}

}  // namespace observatory::detail
