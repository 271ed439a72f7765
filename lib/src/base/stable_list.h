#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <memory>

namespace observatory::detail {

/// An append-only list whose entries never move and are never freed.
/// Threads: append() under the registry lock; reading from anywhere, without one.
template <class T>
class StableList {
 public:
  /// Acquire pairs with the release in append().
  [[nodiscard]] std::size_t size() const noexcept { return size_.load(std::memory_order_acquire); }

  T& operator[](std::size_t index) const noexcept { return *chunks_[chunk_of(index)][offset_of(index)]; }

  /// `publish` makes the entry known elsewhere. It runs when nothing can fail any more and operator[] finds the
  /// entry, and before size() counts it.
  template <class Publish>
  T& append(std::unique_ptr<T> entry, Publish publish) {
    const std::size_t index = size_.load(std::memory_order_relaxed);
    T**& chunk = chunks_[chunk_of(index)];
    if (chunk == nullptr) chunk = new T*[index + first_chunk];
    T* kept = chunk[offset_of(index)] = entry.release();
    publish(*kept);
    size_.store(index + 1, std::memory_order_release);
    return *kept;
  }

 private:
  // Each chunk is twice as long as the one before.
  static constexpr std::size_t first_chunk = 64;
  static std::size_t chunk_of(std::size_t index) noexcept { return std::bit_width(index / first_chunk + 1) - 1; }
  static std::size_t offset_of(std::size_t index) noexcept {
    return index + first_chunk - (first_chunk << chunk_of(index));
  }

  std::array<T**, 32> chunks_{};
  std::atomic<std::size_t> size_{0};
};

}  // namespace observatory::detail
