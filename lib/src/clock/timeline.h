#pragma once

#include <cstdint>

namespace observatory::detail {

/// A moment on a thread's timeline, as twice its nanoseconds plus one. Being odd is what lets one word hold both a
/// phase's self time and whether it is running (see Node::self). Zero is no moment.
using Stamp = std::uint64_t;

constexpr Stamp to_stamp(std::int64_t ns) noexcept { return static_cast<std::uint64_t>(ns) * 2 + 1; }

/// The nanoseconds from one stamp to another, or zero if they are the wrong way round.
constexpr std::uint64_t ns_between(Stamp from, Stamp to) noexcept {
  return static_cast<std::int64_t>(to - from) > 0 ? (to - from) / 2 : 0;
}

/// A source of time plus an offset that makes it go on from the source before it. One word, so that both change at
/// once. `Source` is an enum of at most four values.
template <class Source>
class Timeline {
 public:
  constexpr Timeline() noexcept = default;
  constexpr Timeline(Source source, std::int64_t offset_ns) noexcept
      : bits_(offset_ns * 4 + static_cast<std::int64_t>(source)) {}

  [[nodiscard]] constexpr Source source() const noexcept { return static_cast<Source>(bits_ & 3); }
  [[nodiscard]] constexpr std::int64_t offset_ns() const noexcept { return bits_ >> 2; }

 private:
  std::int64_t bits_ = 0;
};

}  // namespace observatory::detail
