#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace observatory::detail {

/// Spreads the bits of `word` over a running hash.
inline std::uint64_t mix(std::uint64_t hash, std::uint64_t word) noexcept {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15;
  return hash ^ (hash >> 32);
}

/// Finds entries that are never freed by their `hash` member.
/// Threads: changes under the registry lock. find() takes no lock; beside a change it may miss an entry, so a miss
/// is confirmed under the lock.
template <class Entry>
class HashIndex {
 public:
  template <class Matches>
  Entry* find(std::uint64_t hash, Matches matches) const noexcept {
    // Acquire pairs with the releases in reserve_one() and place().
    const Table* table = table_.load(std::memory_order_acquire);
    if (table == nullptr) return nullptr;
    for (std::size_t step = 0; step <= table->mask; ++step) {
      Entry* entry = table->slots[(hash + step) & table->mask].load(std::memory_order_acquire);
      if (entry == nullptr || (entry->hash == hash && matches(*entry))) return entry;
    }
    return nullptr;
  }

  /// What find() would look at first, or null.
  [[nodiscard, gnu::always_inline]] Entry* first_for(std::uint64_t hash) const noexcept {
    const Table* table = table_.load(std::memory_order_acquire);  // As in find().
    return table == nullptr ? nullptr : table->slots[hash & table->mask].load(std::memory_order_acquire);
  }

  /// Makes room, so that the next insert() cannot fail.
  void reserve_one() {
    Table* old = table_.load(std::memory_order_relaxed);
    if (old != nullptr && size_ * 2 < old->mask) return;
    const std::size_t length = old == nullptr ? 16 : old->slots.size() * 2;
    auto* grown = new Table{length - 1, std::vector<std::atomic<Entry*>>(length), old};
    for (std::size_t i = 0; old != nullptr && i <= old->mask; ++i) {
      if (Entry* entry = old->slots[i].load(std::memory_order_relaxed)) place(*grown, *entry);
    }
    table_.store(grown, std::memory_order_release);
  }

  void insert(Entry& entry) noexcept {
    place(*table_.load(std::memory_order_relaxed), entry);
    ++size_;
  }

  void erase(const Entry& entry) noexcept {
    Table& table = *table_.load(std::memory_order_relaxed);
    const auto at = [&](std::size_t index) -> std::atomic<Entry*>& { return table.slots[index & table.mask]; };
    std::size_t index = entry.hash;
    while (at(index).load(std::memory_order_relaxed) != &entry) ++index;
    // Release pairs with the acquire in find(): whoever meets a hole also sees that a removal is under way.
    at(index).store(nullptr, std::memory_order_release);
    // The entries behind the hole may have been pushed past it.
    while (Entry* next = at(++index).exchange(nullptr, std::memory_order_release)) place(table, *next);
    --size_;
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }

 private:
  struct Table {
    std::size_t mask;
    std::vector<std::atomic<Entry*>> slots;
    Table* previous;  // Kept, since a reader may still be in it. Together they are smaller than this one.
  };

  static void place(Table& table, Entry& entry) noexcept {
    std::size_t index = entry.hash;
    while (table.slots[index & table.mask].load(std::memory_order_relaxed) != nullptr) ++index;
    table.slots[index & table.mask].store(&entry, std::memory_order_release);
  }

  std::atomic<Table*> table_{nullptr};
  std::size_t size_ = 0;
};

}  // namespace observatory::detail
