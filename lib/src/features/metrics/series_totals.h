#pragma once

#include <observatory/detail/recording.h>

#include <cstdint>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "recorder/thread_state.h"

namespace observatory::detail {

/// The sum last reported of the histogram, or of the counter's fractions, in each slot.
using ReportedSums = std::unordered_map<std::uint32_t, std::pair<SeriesKey, double>>;

/// The counters and histograms of some threads, summed by series. Threads: one at a time.
class SeriesTotals {
 public:
  /// Does all of add_thread() that can fail, for a thread that has exited.
  void make_room_for(ThreadState& thread);
  void add_thread(ThreadState& thread);
  /// Tells the black box the totals of the series that a thread, which has been added and is being retired, has used.
  void note_retired(ThreadState& thread) const noexcept;
  void add_to_counter(SeriesKey key, std::uint64_t amount);
  /// A thread's exit changes the order of the additions and so their rounding, and Prometheus takes the least fall
  /// for a restart. This undoes falls that small.
  void keep_sums_monotonic(ReportedSums& reported);

  [[nodiscard]] std::uint64_t counter(SeriesKey key) const noexcept;
  /// What was added to it beyond that exact part.
  [[nodiscard]] double fractions(SeriesKey key) const noexcept;
  /// The bits of the sum, then each bucket's count. Empty if nothing was observed.
  [[nodiscard]] std::span<const std::uint64_t> histogram(SeriesKey key, std::size_t buckets) const noexcept;

 private:
  struct Entry {
    SeriesKey key = 0;
    std::uint64_t value = 0;  // Of a histogram: one more than where it starts in `words_`.
    double fractions = 0;
  };

  /// Null for a series that has been removed.
  Entry* entry_for(SeriesKey key);

  std::vector<Entry> entries_;  // By slot.
  std::vector<std::uint64_t> words_;
};

}  // namespace observatory::detail
