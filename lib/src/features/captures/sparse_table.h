#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "base/hash_index.h"

namespace observatory::detail {

/// Numbers by a pair of small ids, in the order first used. Clearing it costs as much as was put in and keeps its
/// memory. Threads: one at a time.
class SparseTable {
 public:
  struct Entry {
    [[nodiscard]] std::uint32_t row() const noexcept { return static_cast<std::uint32_t>(key >> 32); }
    [[nodiscard]] std::uint32_t id() const noexcept { return static_cast<std::uint32_t>(key); }

    std::uint64_t key;
    std::uint64_t value;
    std::size_t slot;
  };

  SparseTable() noexcept = default;
  SparseTable(const SparseTable&) = delete;
  SparseTable& operator=(const SparseTable&) = delete;

  /// Starts at zero. Valid until the next call.
  std::uint64_t& at(std::uint32_t row, std::uint32_t id) {
    if (room() == 0) grow();
    const std::size_t slot = slot_for(key_of(row, id));
    if (slots_[slot] == nullptr) slots_[slot] = &entries_.emplace_back(Entry{key_of(row, id), 0, slot});
    return slots_[slot]->value;
  }

  /// Null if at() has not made it. The table must have grown.
  [[nodiscard, gnu::always_inline]] std::uint64_t* find(std::uint32_t row, std::uint32_t id) noexcept {
    Entry* entry = slots_[slot_for(key_of(row, id))];
    return entry == nullptr ? nullptr : &entry->value;
  }

  /// How many entries at() can add without allocating.
  [[nodiscard]] std::size_t room() const noexcept { return slots_.size() / 2 - entries_.size(); }

  [[gnu::noinline]] void grow() {
    std::vector<Entry*> slots(slots_.empty() ? 32 : slots_.size() * 2);
    entries_.reserve(slots.size() / 2);
    slots_ = std::move(slots);
    mask_ = slots_.size() - 1;
    for (Entry& entry : entries_) {
      entry.slot = slot_for(entry.key);
      slots_[entry.slot] = &entry;
    }
  }

  [[nodiscard]] const std::vector<Entry>& entries() const noexcept { return entries_; }

  void clear() noexcept {
    for (const Entry& entry : entries_) slots_[entry.slot] = nullptr;
    entries_.clear();
  }

 private:
  static std::uint64_t key_of(std::uint32_t row, std::uint32_t id) noexcept { return std::uint64_t{row} << 32 | id; }

  [[nodiscard, gnu::always_inline]] std::size_t slot_for(std::uint64_t key) const noexcept {
    std::size_t slot = mix(0, key) & mask_;
    while (slots_[slot] != nullptr && slots_[slot]->key != key) slot = (slot + 1) & mask_;
    return slot;
  }

  std::vector<Entry> entries_;  // It grows only in grow(), which points the slots at it again.
  std::vector<Entry*> slots_;
  std::size_t mask_ = 0;
};

}  // namespace observatory::detail
