#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <memory>
#include <utility>

namespace observatory::detail {

/// The base of what an ObjectPool holds, so that the pool's owner need not know the type.
class Poolable {
 public:
  Poolable() noexcept = default;
  Poolable(const Poolable&) = delete;
  Poolable& operator=(const Poolable&) = delete;
  virtual ~Poolable() = default;
};

/// Objects of one type, kept for reuse so that steady work allocates nothing. Threads: one.
template <std::size_t capacity>
class ObjectPool {
 public:
  constexpr ObjectPool() noexcept = default;
  ObjectPool(const ObjectPool&) = delete;
  ObjectPool& operator=(const ObjectPool&) = delete;
  ~ObjectPool() {
    while (size_ > 0) delete kept_[--size_];
  }

  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  [[nodiscard]] bool full() const noexcept { return size_ == capacity; }

  /// What take() would give without allocating, else null.
  template <class T>
  [[nodiscard]] const T* next() const noexcept {
    return empty() ? nullptr : static_cast<const T*>(kept_[size_ - 1]);
  }

  template <class T>
  std::unique_ptr<T> take() {
    if (empty()) return std::make_unique<T>();
    std::unique_ptr<T> object(static_cast<T*>(kept_[--size_]));
    std::atomic_signal_fence(std::memory_order_seq_cst);  // As in give().
    return object;
  }

  void give(std::unique_ptr<Poolable> object) noexcept {
    if (full()) return;
    // A longjmp() out of a signal handler may leak the object, but never leaves it here and with its last owner, or
    // leaves a slot that is counted and not written.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    kept_[size_] = object.release();
    std::atomic_signal_fence(std::memory_order_seq_cst);
    ++size_;
  }

 private:
  std::size_t size_ = 0;
  std::array<Poolable*, capacity> kept_{};
};

}  // namespace observatory::detail
