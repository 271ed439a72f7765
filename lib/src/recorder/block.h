// Arrays that a thread replaces by larger ones while others may be reading them.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <span>
#include <type_traits>
#include <utility>

#include "recorder/cell_memory.h"

namespace observatory::detail {

struct BlockHeader {
  BlockHeader* next_retired = nullptr;
  std::uint32_t first = 0;  ///< The index that the first item stands for.
  std::uint32_t size = 0;
};

/// An array behind its header, in one allocation, so that one pointer gives a reader both.
template <class T>
struct Block : BlockHeader {
  static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= sizeof(BlockHeader));

  static Block* make(std::uint32_t first_index, std::uint32_t count) {
    auto* block = new (allocate_cells(sizeof(Block) + count * sizeof(T))) Block{{nullptr, first_index, count}};
    std::uninitialized_value_construct_n(block->data(), count);
    return block;
  }
  static void free(Block* block) noexcept { free_cells(block); }

  T* data() noexcept { return reinterpret_cast<T*>(this + 1); }
  std::span<T> items() noexcept { return {data(), size}; }
};

/// Frees a thread's replaced blocks when no other thread can be in them. Neither side ever waits.
///
/// The owner stores the new pointer and then loads `readers_`; a reader adds to `readers_` and then loads the
/// pointer. All four are sequentially consistent, so the owner sees the reader or the reader sees the new block.
class DeferredReclaimer {
 public:
  constexpr DeferredReclaimer() noexcept = default;
  DeferredReclaimer(const DeferredReclaimer&) = delete;
  DeferredReclaimer& operator=(const DeferredReclaimer&) = delete;
  ~DeferredReclaimer() { free_all(); }

  /// Threads: the owner.
  template <class T>
  void replace(std::atomic<Block<T>*>& place, Block<T>* fresh) noexcept {
    if (BlockHeader* old = place.exchange(fresh)) old->next_retired = std::exchange(retired_, old);
    if (readers_.load() == 0) free_all();
  }

  /// For the child of a fork(), in which no other thread is left.
  void forget_readers() noexcept { readers_ = 0; }

  /// Held by another thread for as long as it uses the owner's blocks.
  class ReadGuard {
   public:
    explicit ReadGuard(DeferredReclaimer& reclaimer) noexcept : readers_(reclaimer.readers_) { ++readers_; }
    ReadGuard(const ReadGuard&) = delete;
    ReadGuard& operator=(const ReadGuard&) = delete;
    ~ReadGuard() { --readers_; }

   private:
    std::atomic<int>& readers_;
  };

 private:
  void free_all() noexcept {
    while (retired_ != nullptr) free_cells(std::exchange(retired_, retired_->next_retired));
  }

  std::atomic<int> readers_{0};
  BlockHeader* retired_ = nullptr;
};

}  // namespace observatory::detail
