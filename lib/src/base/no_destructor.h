#pragma once

namespace observatory::detail {

/// A global that is ready before any constructor runs and is never destroyed, so threads may use it during exit().
template <class T>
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

}  // namespace observatory::detail
