#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace observatory::detail {

struct Node;

/// A thread's nodes by a small, dense id: an open hash table whose hash is the id. Threads: the owner.
/// `KeyOf` gives a node's id.
template <class KeyOf>
class NodeTable {
 public:
  constexpr NodeTable() noexcept = default;
  NodeTable(const NodeTable&) = delete;
  NodeTable& operator=(const NodeTable&) = delete;
  ~NodeTable() {
    if (slots_ != &no_node) delete[] slots_;
  }

  [[gnu::always_inline]] Node* find(std::uint32_t key) const noexcept {
    for (std::size_t index = key & mask_;; index = (index * 5 + 1) & mask_) {
      Node* node = slots_[index];
      if (node == nullptr) [[unlikely]]
        return nullptr;
      if (KeyOf{}(*node) == key) [[likely]]
        return node;
    }
  }

  /// Makes room, so that the next insert() cannot fail.
  void reserve_one() {
    if (size_ * 2 < mask_) return;
    NodeTable old;
    old.slots_ = std::exchange(slots_, new Node*[(mask_ + 1) * 2]());
    old.mask_ = std::exchange(mask_, mask_ * 2 + 1);
    size_ = 0;
    for (std::uint32_t i = 0; i <= old.mask_; ++i) {
      if (old.slots_[i] != nullptr) insert(*old.slots_[i]);
    }
  }

  void insert(Node& node) noexcept {
    std::uint32_t index = KeyOf{}(node)&mask_;
    // Dense ids fill long runs of slots, which this step jumps out of. It visits every slot.
    while (slots_[index] != nullptr) index = (index * 5 + 1) & mask_;
    slots_[index] = &node;
    ++size_;
  }

 private:
  static inline constinit Node* no_node = nullptr;

  Node** slots_ = &no_node;
  std::uint32_t mask_ = 0;
  std::uint32_t size_ = 0;
};

}  // namespace observatory::detail
