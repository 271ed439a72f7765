#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/hash_index.h"

namespace observatory::detail {

/// Numbers by a pair of small ids, in the order first used. Clearing it costs as much as was put in and keeps its
/// memory. Threads: one at a time.
class SparseTable {
 public:
  struct Entry {
    std::uint32_t row;
    std::uint32_t id;
    std::uint64_t value;
    std::size_t slot;
  };

  /// Starts at zero. Valid until the next call.
  std::uint64_t& at(std::uint32_t row, std::uint32_t id) {
    if (room() == 0) grow();
    const std::size_t slot = slot_for(row, id);
    if (slots_[slot] == 0) {
      Entry& entry = entries_.emplace_back();
      entry.row = row;
      entry.id = id;
      entry.slot = slot;
      slots_[slot] = static_cast<std::uint32_t>(entries_.size());
    }
    return entries_[slots_[slot] - 1].value;
  }

  /// Null if at() has not made it. The table must have grown.
  [[nodiscard, gnu::always_inline]] std::uint64_t* find(std::uint32_t row, std::uint32_t id) noexcept {
    const std::uint32_t place = slots_[slot_for(row, id)];
    return place == 0 ? nullptr : &entries_[place - 1].value;
  }

  /// How many entries at() can add without allocating.
  [[nodiscard]] std::size_t room() const noexcept { return slots_.size() / 2 - entries_.size(); }

  [[gnu::noinline]] void grow() {
    const std::size_t slots = slots_.empty() ? 32 : slots_.size() * 2;
    entries_.reserve(slots / 2);
    slots_ = std::vector<std::uint32_t>(slots);
    for (std::uint32_t i = 0; i < entries_.size(); ++i) {
      entries_[i].slot = slot_for(entries_[i].row, entries_[i].id);
      slots_[entries_[i].slot] = i + 1;
    }
  }

  [[nodiscard]] const std::vector<Entry>& entries() const noexcept { return entries_; }

  void clear() noexcept {
    for (const Entry& entry : entries_) slots_[entry.slot] = 0;
    entries_.clear();
  }

 private:
  [[nodiscard]] std::size_t slot_for(std::uint32_t row, std::uint32_t id) const noexcept {
    const std::size_t mask = slots_.size() - 1;
    std::size_t slot = mix(0, std::uint64_t{row} << 32 | id) & mask;
    while (slots_[slot] != 0 && (entries_[slots_[slot] - 1].row != row || entries_[slots_[slot] - 1].id != id)) {
      slot = (slot + 1) & mask;
    }
    return slot;
  }

  std::vector<Entry> entries_;
  std::vector<std::uint32_t> slots_;  // An entry's index plus one.
};

}  // namespace observatory::detail
