#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "model/duration_bins.h"
#include "recorder/block.h"
#include "recorder/cell.h"
#include "recorder/clock/stamp.h"

namespace observatory::detail {

/// A call of this length takes the general path to its end, where features hear of it.
inline constexpr std::uint64_t long_call_ns = 50'000;

/// The durations of one path's finished calls on one thread. Threads: the owner, but for the const members.
class Durations {
 public:
  constexpr Durations() noexcept = default;
  Durations(const Durations&) = delete;
  Durations& operator=(const Durations&) = delete;
  ~Durations() { Block<Sum>::free(block_.load(std::memory_order_relaxed)); }

  /// Not if it is a new minimum or maximum, is over the budget or is long.
  [[nodiscard, gnu::always_inline]] bool is_usual(HalfNs duration) const noexcept {
    return duration.count <= longest_usual_.count && duration.count >= shortest_usual_.count;
  }

  /// Counts a call that is usual. Unless `summed`, the caller keeps its share of the sum.
  [[gnu::always_inline]] void add_usual(HalfNs duration, bool summed = true) noexcept {
    if (summed) sum_half_ns_.add(duration.count);
    count_in(bin_unless_zero(duration.count));
  }

  /// Says whether the call was usual, and is counted.
  [[gnu::always_inline]] bool try_add_usual(std::uint64_t ns, bool summed = true) noexcept {
    if (!is_usual(HalfNs::from_ns(ns))) return false;
    add_usual(HalfNs::from_ns(ns), summed);
    return true;
  }

  /// Counts any call. `budget_ns` is zero for none.
  void add(std::uint64_t ns, bool summed, std::uint64_t budget_ns, DeferredReclaimer& reclaimer);
  /// Whether add() would allocate.
  [[nodiscard]] bool needs_bin(std::uint64_t ns) const noexcept { return bin_of(ns) - first_bin_ >= bin_count_; }

  /// Sends the next call to add(), after a change of budget.
  void bypass_fast_path() noexcept { longest_usual_ = {}; }
  void forget_recent_max() noexcept {
    recent_max_.set(0);
    bypass_fast_path();
  }
  void clear() noexcept;

  /// Calls `take(bin, count)` for each bin in use. Needs a DeferredReclaimer::ReadGuard. Read before the figures below,
  /// which then include every call counted here.
  template <class Take>
  void read_bins(Take take) const {
    const std::uint64_t pending = pending_.read();
    Block<Sum>* block = block_.load();
    if (block == nullptr) return;
    for (const Sum& bin : block->items()) {
      std::uint64_t word = bin.get();
      if ((word & bin_mask) == (pending & bin_mask)) word = std::max(word, pending);
      if (word >= one_call) take(static_cast<std::uint32_t>(word & bin_mask), word >> bin_bits);
    }
  }
  /// Only for a prefetch: without a guard, the block may have been freed.
  [[nodiscard]] const void* bins_address() const noexcept { return block_.load(std::memory_order_relaxed); }
  [[nodiscard]] std::uint64_t sum_ns() const noexcept { return HalfNs{sum_half_ns_.get()}.ns(); }
  [[nodiscard]] std::uint64_t max_ns() const noexcept { return max_.get(); }
  [[nodiscard]] std::uint64_t recent_max_ns() const noexcept { return recent_max_.get(); }

  /// For the reader of a black box.
  struct Offsets {
    std::size_t sum, pending, block, max;
  };
  static constexpr Offsets offsets() noexcept {
    return {offsetof(Durations, sum_half_ns_), offsetof(Durations, pending_), offsetof(Durations, block_),
            offsetof(Durations, max_)};
  }

 private:
  static constexpr std::uint64_t one_call = bin_mask + 1;

  static Sum& cell(std::uintptr_t bin_zero, std::uint64_t bin) noexcept {
    return *reinterpret_cast<Sum*>(bin_zero + bin * sizeof(Sum));
  }
  [[gnu::always_inline]] void count_in(std::uint64_t bin) noexcept {
    const std::uintptr_t bin_zero = bin_zero_;
    const std::uint64_t previous = pending_.get();
    cell(bin_zero, previous & bin_mask).set(previous);
    pending_.publish(cell(bin_zero, bin).get() + one_call);
  }
  void cover(std::uint32_t bin, DeferredReclaimer& reclaimer);

  Sum sum_half_ns_;
  /// A store whose address depends on the clock holds up later loads until the clock has been read. So a call only
  /// works out its bin's next word and leaves it here, and the following call stores it. A bin's word is its count
  /// above its own number, which makes this one word say both where and what: a reader takes the larger of the two
  /// and can neither miss the call nor count it twice.
  Sum pending_;
  // Usual durations run from the shortest so far but zero, to the lowest of the recent maximum, the budget and the
  // longest call that is not long. The block has every bin between two that were used.
  HalfNs shortest_usual_{UINT64_MAX};
  HalfNs longest_usual_;
  std::uintptr_t bin_zero_ = 0;  ///< Where bin 0 would be if the block reached that far down.
  std::uint32_t first_bin_ = 0;
  std::uint32_t bin_count_ = 0;
  std::atomic<Block<Sum>*> block_{nullptr};
  Sum max_;
  Sum recent_max_;  ///< Since the last reset().
};

}  // namespace observatory::detail
