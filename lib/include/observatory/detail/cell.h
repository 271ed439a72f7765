#pragma once

#include <atomic>
#include <cstdint>

namespace observatory::detail {

/// A value that one thread writes and any thread reads.
/// Threads: set() and add() on the owner only, which is why they need no locked instruction.
template <class T>
class Cell {
 public:
  constexpr Cell() noexcept = default;
  constexpr explicit Cell(T value) noexcept : value_(value) {}

  [[nodiscard]] T get() const noexcept { return value_.load(std::memory_order_relaxed); }
  void set(T value) noexcept { value_.store(value, std::memory_order_relaxed); }
  void add(T amount) noexcept { set(get() + amount); }
  void subtract(T amount) noexcept { set(get() - amount); }

  /// A reader whose read() returns this value also sees all that the owner wrote before it.
  void publish(T value) noexcept { value_.store(value, std::memory_order_release); }
  [[nodiscard]] T read() const noexcept { return value_.load(std::memory_order_acquire); }

 private:
  std::atomic<T> value_{};
};

using Sum = Cell<std::uint64_t>;

}  // namespace observatory::detail
