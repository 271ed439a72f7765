// Picks blocks at random points of each thread's stream of allocated bytes, and knows them again when they are freed.
// Threads: any, also before any constructor has run.
#pragma once

#include <array>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "base/hash_index.h"
#include "platform/heap_wrappers.h"

namespace observatory::detail {

struct Countdown {
  std::uint64_t bytes;  ///< Up to the next point.
  std::uint64_t mean;   ///< Of the draw that gave it. Zero before the first.
  std::uint64_t random;
};

[[gnu::tls_model("initial-exec")]] inline constinit thread_local Countdown countdown{};
inline constinit std::atomic<HeapListener*> heap_listener{nullptr};

/// How many live picked blocks have each hash of an address.
inline constexpr unsigned address_hash_bits = 17;
inline constinit std::array<std::atomic<std::uint8_t>, 1U << address_hash_bits> picked_counts{};

/// Blocks that are neighbours share a cache line here too, and those that start a page are spread by its number.
[[gnu::always_inline]] inline std::atomic<std::uint8_t>& picked_count_of(const void* block) noexcept {
  const auto address = reinterpret_cast<std::uintptr_t>(block);
  return picked_counts[(address >> 4U ^ address >> 12U) % picked_counts.size()];
}

[[gnu::always_inline]] inline bool passes_point(std::size_t size) noexcept {
  return __builtin_sub_overflow(countdown.bytes, size, &countdown.bytes);
}

inline void draw_next_point() noexcept {
  const HeapListener* listener = heap_listener;
  countdown.mean = listener == nullptr ? least_mean_bytes : listener->mean_bytes.load();
  countdown.random += 0x9e3779b97f4a7c15;
  const double uniform = static_cast<double>((mix(mix(0, countdown.random), 1) >> 11U) + 1) * 0x1p-53;
  countdown.bytes = static_cast<std::uint64_t>(-std::log(uniform) * static_cast<double>(countdown.mean));
}

/// After passes_point(). Gives the bytes that this block stands for, which is its size over its chance, or zero.
[[gnu::noinline]] inline std::uint64_t weigh_and_draw(std::size_t size) noexcept {
  if (countdown.mean == 0) {
    // No clock: a sanitizer allocates before its stand-in for that call works.
    static constinit std::atomic<std::uint64_t> threads{0};
    countdown.random = mix(reinterpret_cast<std::uintptr_t>(&countdown), ++threads);
    draw_next_point();
    if (!passes_point(size)) return 0;
  }
  const auto bytes = static_cast<double>(size);
  const double weight = bytes / -std::expm1(-bytes / static_cast<double>(countdown.mean));
  draw_next_point();
  return weight < 0x1p62 ? static_cast<std::uint64_t>(weight) : 0;
}

template <class Allocate>
[[gnu::noinline]] void* allocate_picked(std::size_t size, Allocate allocate, const void* caller) {
  const std::uint64_t weight = weigh_and_draw(size);
  void* block = allocate();
  HeapListener* listener = heap_listener;
  if (block == nullptr || weight == 0 || listener == nullptr) return block;
  const StartFrame wrapper{reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)) - 1,
                           reinterpret_cast<std::uintptr_t>(__builtin_dwarf_cfa()),
                           *static_cast<const std::uintptr_t*>(__builtin_frame_address(0))};
  // Reaching a thread-local of a shared library can allocate.
  const std::uint64_t bytes = std::exchange(countdown.bytes, UINT64_MAX);
  if (listener->allocated(block, weight, wrapper, caller)) ++picked_count_of(block);
  countdown.bytes = bytes;
  return block;
}

template <class Allocate>
[[gnu::always_inline]] inline void* allocate_counted(std::size_t size, Allocate allocate) {
  if (!passes_point(size)) [[likely]]
    return allocate();
  void* block = allocate_picked(size, allocate, __builtin_return_address(0));
  // No tail call, so that every compiler leaves exactly one frame of the wrapper's.
  asm volatile("" : "+r"(block));
  return block;
}

[[gnu::always_inline]] inline bool may_be_picked(const void* block) noexcept {
  return picked_count_of(block).load(std::memory_order_relaxed) != 0;
}

inline void settle_sample(const void* block, std::uint64_t sample, bool is_live) noexcept {
  if (sample != 0 && !heap_listener.load()->settle(block, sample, is_live)) --picked_count_of(block);
}

template <class Release>
[[gnu::noinline]] auto release_picked(const void* block, Release release) {
  settle_sample(block, heap_listener.load()->take(block), false);
  return release();
}

template <class Release>
[[gnu::always_inline]] inline auto release_counted(const void* block, Release release) {
  if (may_be_picked(block)) [[unlikely]]
    return release_picked(block, release);
  return release();
}

}  // namespace observatory::detail
