// Arrays that a thread outgrows while others may be reading them.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <span>
#include <type_traits>
#include <utility>

namespace observatory::detail {

struct BlockHeader {
  BlockHeader* next_outgrown = nullptr;
  std::uint32_t first = 0;  ///< The index that the first item stands for.
  std::uint32_t size = 0;
};

/// An array behind its header, in one allocation, so that one pointer gives a reader both.
template <class T>
struct Block : BlockHeader {
  static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= sizeof(BlockHeader));

  static Block* make(std::uint32_t first_index, std::uint32_t count) {
    auto* block = new (::operator new(sizeof(Block) + count * sizeof(T))) Block{{nullptr, first_index, count}};
    std::uninitialized_value_construct_n(block->data(), count);
    return block;
  }
  static void free(Block* block) noexcept { ::operator delete(block); }

  T* data() noexcept { return reinterpret_cast<T*>(this + 1); }
  std::span<T> items() noexcept { return {data(), size}; }
};

/// Frees a thread's outgrown blocks when no other thread can be in them. Neither side ever waits.
///
/// The owner stores the new pointer and then loads `readers_`; a reader adds to `readers_` and then loads the
/// pointer. All four are sequentially consistent, so the owner sees the reader or the reader sees the new block.
class Outgrown {
 public:
  constexpr Outgrown() noexcept = default;
  Outgrown(const Outgrown&) = delete;
  Outgrown& operator=(const Outgrown&) = delete;
  ~Outgrown() { free_all(); }

  /// Threads: the owner.
  template <class T>
  void replace(std::atomic<Block<T>*>& place, Block<T>* fresh) noexcept {
    if (BlockHeader* old = place.exchange(fresh)) old->next_outgrown = std::exchange(waiting_, old);
    if (readers_.load() == 0) free_all();
  }

  /// Held by another thread for as long as it uses the owner's blocks.
  class Reading {
   public:
    explicit Reading(Outgrown& outgrown) noexcept : readers_(outgrown.readers_) { ++readers_; }
    Reading(const Reading&) = delete;
    Reading& operator=(const Reading&) = delete;
    ~Reading() { --readers_; }

   private:
    std::atomic<int>& readers_;
  };

 private:
  void free_all() noexcept {
    while (waiting_ != nullptr) ::operator delete(std::exchange(waiting_, waiting_->next_outgrown));
  }

  std::atomic<int> readers_{0};
  BlockHeader* waiting_ = nullptr;
};

}  // namespace observatory::detail
