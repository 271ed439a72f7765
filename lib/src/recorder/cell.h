#pragma once

#include <observatory/detail/fast_paths.h>

#include <atomic>
#include <cstdint>

namespace observatory::detail {

[[gnu::always_inline]] inline void add_as_owner(std::atomic<std::uint64_t>& word, std::uint64_t amount) noexcept {
  obs_detail_add_as_owner(reinterpret_cast<std::uint64_t*>(&word), amount);
}

[[gnu::always_inline]] inline void subtract_as_owner(std::atomic<std::uint64_t>& word, std::uint64_t amount) noexcept {
#if defined(__x86_64__) && !defined(OBS_DETAIL_THREAD_SANITIZER)
  __asm__ __volatile__("{subq %1, %0|sub %0, %1}" : "+m"(*reinterpret_cast<std::uint64_t*>(&word)) : "er"(amount));
#else
  add_as_owner(word, 0 - amount);
#endif
}

/// A value that one thread writes and any thread reads.
/// Threads: set() and add() on the owner only, which is why they need no locked instruction.
template <class T>
class Cell {
 public:
  constexpr Cell() noexcept = default;
  constexpr explicit Cell(T value) noexcept : value_(value) {}

  [[nodiscard]] T get() const noexcept { return value_.load(std::memory_order_relaxed); }
  /// As get(), on the owner only. Not being atomic, the load can be part of another instruction.
  [[nodiscard]] const T& own() const noexcept { return *reinterpret_cast<const T*>(&value_); }
  void set(T value) noexcept { value_.store(value, std::memory_order_relaxed); }
  void add(T amount) noexcept { add_as_owner(value_, amount); }
  void subtract(T amount) noexcept { subtract_as_owner(value_, amount); }

  /// A reader whose read() returns this value also sees all that the owner wrote before it.
  void publish(T value) noexcept { value_.store(value, std::memory_order_release); }
  [[nodiscard]] T read() const noexcept { return value_.load(std::memory_order_acquire); }

 private:
  std::atomic<T> value_{};
};

using Sum = Cell<std::uint64_t>;

}  // namespace observatory::detail
