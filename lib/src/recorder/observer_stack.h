#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "recorder/call_observer.h"

namespace observatory::detail {

/// A thread's observers, outermost first. Behind the open ones wait a few spare ones, so steady work allocates nothing,
/// and a Capture that comes and goes changes only a count. Threads: the owner.
class ObserverStack {
 public:
  constexpr ObserverStack() noexcept = default;
  ObserverStack(const ObserverStack&) = delete;
  ObserverStack& operator=(const ObserverStack&) = delete;
  ~ObserverStack() {
    for (const CallObserver* observer : slots_) delete observer;
  }

  [[nodiscard]] bool empty() const noexcept { return open_ == 0; }
  [[nodiscard]] std::size_t size() const noexcept { return open_; }
  [[nodiscard]] CallObserver* const* begin() const noexcept { return slots_.data(); }
  [[nodiscard]] CallObserver* const* end() const noexcept { return slots_.data() + open_; }
  CallObserver* operator[](std::size_t place) const noexcept { return slots_[place]; }
  [[nodiscard]] CallObserver* back() const noexcept { return slots_[open_ - 1]; }

  [[nodiscard]] bool has_any() const noexcept { return !slots_.empty(); }
  [[nodiscard]] bool has_spare() const noexcept { return slots_.size() != open_; }
  CallObserver& open_spare() noexcept { return *slots_[open_++]; }
  /// The innermost one becomes a spare one.
  void close() noexcept { --open_; }
  /// Whether one more should be kept.
  [[nodiscard]] bool wants_spare() const noexcept { return slots_.size() - open_ < max_spare; }

  /// Makes room for `count` calls of add_spare().
  void reserve(std::size_t count) { slots_.reserve(std::bit_ceil(slots_.size() + count)); }

  /// It is the next to be opened. There must be room.
  void add_spare(std::unique_ptr<CallObserver> observer) noexcept {
    if (slots_.size() == slots_.capacity()) __builtin_unreachable();
    slots_.push_back(nullptr);
    move(slots_[open_], slots_.back());
    slots_[open_] = observer.release();
  }

  /// Takes the one that would be opened next.
  std::unique_ptr<CallObserver> take_spare() noexcept {
    CallObserver* taken = nullptr;
    move(slots_[open_], taken);
    move(slots_.back(), slots_[open_]);
    slots_.pop_back();
    return std::unique_ptr<CallObserver>(taken);
  }

  /// Deletes the open ones, also after a longjmp() out of any member that does not allocate.
  void abandon_open() noexcept {
    for (; open_ > 0; --open_) delete std::exchange(slots_[open_ - 1], nullptr);
    std::erase(slots_, nullptr);
  }

 private:
  static constexpr std::size_t max_spare = 8;

  /// A longjmp() out of a signal handler may leak the observer, but never leaves it in two places.
  static void move(CallObserver*& from, CallObserver*& to) noexcept {
    CallObserver* observer = std::exchange(from, nullptr);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    to = observer;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }

  std::vector<CallObserver*> slots_;  // Owned.
  std::size_t open_ = 0;
};

}  // namespace observatory::detail
