#pragma once

#include <cstdint>

namespace observatory::detail {

/// A duration in half nanoseconds, which is what the difference of two stamps is without a shift.
struct HalfNs {
  static constexpr HalfNs from_ns(std::uint64_t ns) noexcept { return {ns * 2}; }
  [[nodiscard]] constexpr std::uint64_t ns() const noexcept { return count / 2; }

  std::uint64_t count = 0;
};

/// A moment on a thread's timeline, as twice its nanoseconds plus one. Being odd lets one word hold both a phase's
/// self time and whether it is running (see SelfTime). A default one is no moment.
struct Stamp {
  static constexpr Stamp at(std::int64_t ns) noexcept { return {static_cast<std::uint64_t>(ns) * 2 + 1}; }

  [[nodiscard]] constexpr std::int64_t ns() const noexcept { return static_cast<std::int64_t>(bits) >> 1; }
  [[nodiscard]] constexpr Stamp plus_ns(std::uint64_t ns) const noexcept { return {bits + HalfNs::from_ns(ns).count}; }
  [[nodiscard]] constexpr Stamp minus_ns(std::uint64_t ns) const noexcept { return {bits - HalfNs::from_ns(ns).count}; }
  constexpr explicit operator bool() const noexcept { return bits != 0; }
  constexpr HalfNs operator-(Stamp earlier) const noexcept { return {bits - earlier.bits}; }
  /// Signed, since a clock that steps back can pass zero.
  constexpr bool operator<(Stamp other) const noexcept {
    return static_cast<std::int64_t>(bits) < static_cast<std::int64_t>(other.bits);
  }

  std::uint64_t bits = 0;
};

/// The nanoseconds from one stamp to another, or zero if they are the wrong way round.
constexpr std::uint64_t ns_between(Stamp from, Stamp to) noexcept { return from < to ? (to - from).ns() : 0; }

}  // namespace observatory::detail
