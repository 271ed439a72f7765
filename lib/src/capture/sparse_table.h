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
    if (entries_.size() * 2 >= slots_.size()) grow();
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

  [[gnu::noinline]] void grow() {
    slots_ = std::vector<std::uint32_t>(slots_.empty() ? 64 : slots_.size() * 2);
    for (std::uint32_t i = 0; i < entries_.size(); ++i) {
      entries_[i].slot = slot_for(entries_[i].row, entries_[i].id);
      slots_[entries_[i].slot] = i + 1;
    }
  }

  std::vector<Entry> entries_;
  std::vector<std::uint32_t> slots_;  // An entry's index plus one.
};

}  // namespace observatory::detail
