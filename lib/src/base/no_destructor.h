#pragma once

#include <type_traits>

namespace observatory::detail {

/// A global that is ready before any constructor runs and is never destroyed, so threads may use it during exit().
template <class T, bool = std::is_trivially_destructible_v<T>>
class NoDestructor {
 public:
  constexpr NoDestructor() : value_() {}
  NoDestructor(const NoDestructor&) = delete;
  NoDestructor& operator=(const NoDestructor&) = delete;
  ~NoDestructor() {}  // NOLINT(modernize-use-equals-default): a defaulted one would be deleted by the union.

  constexpr T& operator*() noexcept { return value_; }
  constexpr T* operator->() noexcept { return &value_; }

 private:
  union {
    T value_;
  };
};

/// Even an empty destructor is registered at start-up, by every object that sees an inline variable of the type.
template <class T>
class NoDestructor<T, true> {
 public:
  constexpr T& operator*() noexcept { return value_; }
  constexpr T* operator->() noexcept { return &value_; }

 private:
  T value_{};
};

}  // namespace observatory::detail
