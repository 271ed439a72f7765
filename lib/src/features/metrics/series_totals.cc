#include "features/metrics/series_totals.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "features/metrics/series_cells.h"
#include "recorder/box/notes.h"
#include "recorder/registry/metric_table.h"

namespace observatory::detail {
namespace {

/// Calls `take(key, cell)` for each cell that the thread has claimed.
template <class Take>
void read_series(ThreadState& thread, Take take) {
  const DeferredReclaimer::ReadGuard guard(thread.reclaimer);
  const SeriesPages* own = thread.parts.find<SeriesPages>();
  Block<Page>* directory = own == nullptr ? nullptr : own->directory.load();
  if (directory == nullptr) return;
  // Most programs fill a small part of one page. A slot can be in use just before it is counted.
  std::size_t slots_left = series_slots.size() + 1;
  // These acquires pair with the releases in claim_cell().
  for (const Page& place : directory->items()) {
    const std::size_t count = std::min<std::size_t>(slots_left, cells_per_page);
    slots_left -= count;
    SeriesCell* page = place.load(std::memory_order_acquire);
    if (page == empty_page()) continue;
    for (SeriesCell& cell : std::span(page, count)) {
      const SeriesKey key = cell.key.load(std::memory_order_acquire);
      if (key != ~SeriesKey{0}) take(key, cell);
    }
  }
}

std::size_t histogram_words(SeriesKey key) noexcept {
  return series_slots[slot_of(key)].metric->shape.bounds.size() + 2;
}

}  // namespace

SeriesTotals::Entry* SeriesTotals::entry_for(SeriesKey key) {
  const std::uint32_t slot = slot_of(key);
  if (slot >= entries_.size()) entries_.resize(std::max<std::size_t>(slot + 1, series_slots.size()));
  Entry& entry = entries_[slot];
  if (entry.key == key) return &entry;
  // An entry that is still unused can take any key, since a stale one is never asked for.
  if (entry.key != 0 && series_slots[slot].key.load(std::memory_order_relaxed) != key) return nullptr;
  if ((key & histogram_bit) == 0) {
    entry.value = 0;
    entry.fractions = 0;
  } else if (entry.value != 0) {
    std::fill_n(&words_[entry.value - 1], histogram_words(key), 0);
  } else {
    const std::size_t start = words_.size();
    words_.resize(start + histogram_words(key));
    entry.value = start + 1;
  }
  entry.key = key;
  return &entry;
}

void SeriesTotals::make_room_for(ThreadState& thread) {
  read_series(thread, [&](SeriesKey key, const SeriesCell& /*cell*/) { entry_for(key); });
}

void SeriesTotals::add_thread(ThreadState& thread) {
  read_series(thread, [&](SeriesKey key, SeriesCell& cell) {
    // The owner may be handing the cell to another series. Then this one has been removed, and since series are
    // listed after they are read, what is summed under its key is never asked for.
    const std::uint64_t value = cell.value.load(std::memory_order_acquire);
    Entry* entry = entry_for(key);
    if (entry == nullptr) return;
    if ((key & histogram_bit) == 0) {
      entry->value += value;
      entry->fractions += std::bit_cast<double>(fraction_beside(cell, key).read());
      return;
    }
    const std::span cells = reinterpret_cast<Block<Sum>*>(value)->items().subspan(HistogramWords::sum);
    const std::span words(&words_[entry->value - 1], cells.size());
    for (std::size_t i = 1; i < words.size(); ++i) words[i] += cells[i].read();
    words[0] = std::bit_cast<std::uint64_t>(std::bit_cast<double>(words[0]) + std::bit_cast<double>(cells[0].read()));
  });
}

void SeriesTotals::note_retired(ThreadState& thread) const noexcept {
  if (box::header == nullptr) return;
  read_series(thread, [&](SeriesKey key, const SeriesCell& /*cell*/) {
    if (entries_[slot_of(key)].key != key) return;
    const bool is_counter = (key & histogram_bit) == 0;
    const auto fill = [&](box::Fields& fields) {
      fields.word(key).word(is_counter ? counter(key) : 0).real(fractions(key));
      fields.array(is_counter ? std::span<const std::uint64_t>() : histogram(key, histogram_words(key) - 1));
    };
    box::write_note(series_slots[slot_of(key)].retired_box_note, box::NoteKind::retired_series, fill,
                    box::Counts::with_retirement);
  });
}

void SeriesTotals::add_to_counter(SeriesKey key, std::uint64_t amount) {
  if (Entry* entry = entry_for(key)) entry->value += amount;
}

void SeriesTotals::keep_sums_monotonic(ReportedSums& reported) {
  constexpr double rounding = 1e-12;
  for (Entry& entry : entries_) {
    const bool is_counter = (entry.key & histogram_bit) == 0;
    if (is_counter && entry.fractions == 0) continue;
    auto& [key, last] = reported[slot_of(entry.key)];
    const double sum = is_counter ? entry.fractions : std::bit_cast<double>(words_[entry.value - 1]);
    const bool dipped = key == entry.key && sum < last && last - sum < rounding * std::abs(last);
    if (!dipped) last = sum;
    key = entry.key;
    if (is_counter) {
      entry.fractions = last;
    } else {
      words_[entry.value - 1] = std::bit_cast<std::uint64_t>(last);
    }
  }
}

std::uint64_t SeriesTotals::counter(SeriesKey key) const noexcept {
  return slot_of(key) < entries_.size() && entries_[slot_of(key)].key == key ? entries_[slot_of(key)].value : 0;
}

double SeriesTotals::fractions(SeriesKey key) const noexcept {
  return slot_of(key) < entries_.size() && entries_[slot_of(key)].key == key ? entries_[slot_of(key)].fractions : 0;
}

std::span<const std::uint64_t> SeriesTotals::histogram(SeriesKey key, std::size_t buckets) const noexcept {
  const std::uint64_t place = counter(key);
  if (place == 0) return {};
  return {&words_[place - 1], buckets + 1};
}

}  // namespace observatory::detail
