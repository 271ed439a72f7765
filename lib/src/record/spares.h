#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <utility>

namespace observatory::detail {

/// Objects kept for reuse, so that steady work allocates nothing. Threads: one.
template <class T, std::size_t most>
class Spares {
 public:
  std::unique_ptr<T> take() { return size_ == 0 ? std::make_unique<T>() : std::unique_ptr<T>(kept_[--size_]); }

  void give(std::unique_ptr<T> spare) noexcept {
    if (size_ < most) kept_[size_++] = spare.release();
  }

  /// Not a destructor, so that an owner may be declared where T is incomplete.
  void free_all() noexcept {
    while (size_ > 0) delete kept_[--size_];
  }

 private:
  std::array<T*, most> kept_{};
  std::size_t size_ = 0;
};

}  // namespace observatory::detail
