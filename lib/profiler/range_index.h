#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace observatory::detail {

/// Values by ranges of addresses that do not overlap, though two may be the same. Threads: one.
template <class Value>
class RangeIndex {
 public:
  void add(std::uint64_t start, std::uint64_t end, Value value, int rank = 0) {
    // The linker moves the ranges of code that it has dropped to zero.
    if (start != 0 && start < end) ranges_.push_back({start, end, rank, value});
    is_sorted_ = false;
  }

  /// Null if no range has it. Of ranges with one start, the one of the highest rank that was added last.
  const Value* find(std::uint64_t address) {
    const Range* range = last_from(address);
    return range == nullptr || address >= range->end ? nullptr : &range->value;
  }

  /// Of the last range that starts at or before the address. Zero if none does.
  std::uint64_t last_start(std::uint64_t address) {
    const Range* range = last_from(address);
    return range == nullptr ? 0 : range->start;
  }

 private:
  struct Range {
    std::uint64_t start;
    std::uint64_t end;
    int rank;
    Value value;
  };

  const Range* last_from(std::uint64_t address) {
    if (!is_sorted_) {
      std::ranges::stable_sort(ranges_, {}, [](const Range& range) { return std::pair(range.start, range.rank); });
    }
    is_sorted_ = true;
    const auto after = std::ranges::upper_bound(ranges_, address, {}, &Range::start);
    return after == ranges_.begin() ? nullptr : &*(after - 1);
  }

  std::vector<Range> ranges_;
  bool is_sorted_ = true;
};

}  // namespace observatory::detail
