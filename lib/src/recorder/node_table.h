#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "recorder/layout.h"

namespace observatory::detail {

/// Fills a table's empty slots. No id matches it, so a look-up that hits makes one test. Never written.
inline constinit NodeHead no_node{.name_id = UINT32_MAX, .path_id = UINT32_MAX};

/// A thread's nodes by a small, dense id: an open hash table whose hash is the id. Threads: the owner.
template <std::uint32_t NodeHead::*id>
class NodeTable {
 public:
  constexpr NodeTable() noexcept = default;
  NodeTable(const NodeTable&) = delete;
  NodeTable& operator=(const NodeTable&) = delete;
  ~NodeTable() { free_slots(slots_); }

  /// Null also if another id has its slot. Without a loop, a fast path has no register to save.
  [[nodiscard, gnu::always_inline]] Node* find_at_once(std::uint32_t key) const noexcept {
    NodeHead* head = slots_[key & mask_];
    return head->*id == key ? as_node(head) : nullptr;
  }

  [[nodiscard, gnu::always_inline]] Node* find(std::uint32_t key) const noexcept {
    for (std::uint32_t index = key;; index = next_index(index)) {
      NodeHead* head = slots_[index & mask_];
      if (head->*id == key) [[likely]]
        return as_node(head);
      if (head == &no_node) return nullptr;
    }
  }

  [[nodiscard]] bool has_room() const noexcept { return size_ * 2 < mask_; }

  /// Makes room, so that the next insert() cannot fail.
  void reserve_one() {
    if (has_room()) return;
    const std::span old(slots_, mask_ + 1);
    slots_ = new NodeHead*[old.size() * 2];
    std::fill_n(slots_, old.size() * 2, &no_node);
    mask_ = mask_ * 2 + 1;
    size_ = 0;
    for (NodeHead* head : old) {
      if (head != &no_node) insert(*head);
    }
    free_slots(old.data());
  }

  void insert(NodeHead& head) noexcept {
    std::uint32_t index = head.*id;
    while (slots_[index & mask_] != &no_node) index = next_index(index);
    slots_[index & mask_] = &head;
    ++size_;
  }

  /// Keeps its memory.
  void clear() noexcept {
    if (size_ != 0) std::fill_n(slots_, mask_ + 1, &no_node);
    size_ = 0;
  }

 private:
  [[gnu::always_inline]] static Node* as_node(NodeHead* head) noexcept {
    if (head == nullptr) __builtin_unreachable();  // Spares the caller its test.
    return reinterpret_cast<Node*>(head);
  }

  /// Dense ids fill long runs of slots, which this step jumps out of. It visits every slot.
  static std::uint32_t next_index(std::uint32_t index) noexcept { return index * 5 + 1; }

  static void free_slots(NodeHead** slots) noexcept {
    if (slots != &only_slot) delete[] slots;
  }

  static inline constinit NodeHead* only_slot = &no_node;

  NodeHead** slots_ = &only_slot;
  std::uint32_t mask_ = 0;
  std::uint32_t size_ = 0;
};

}  // namespace observatory::detail
