#pragma once

#include <cstdint>

namespace observatory::detail {

/// A source of time plus an offset that makes it go on from the source before it. One word, so that both change at
/// once. `Source` is an enum of at most four values.
template <class Source>
class OffsetClock {
 public:
  constexpr OffsetClock() noexcept = default;
  constexpr OffsetClock(Source source, std::int64_t offset_ns) noexcept
      : bits_(offset_ns * 4 + static_cast<std::int64_t>(source)) {}

  constexpr bool operator==(const OffsetClock& other) const noexcept = default;

  [[nodiscard]] constexpr Source source() const noexcept { return static_cast<Source>(bits_ & 3); }
  [[nodiscard]] constexpr std::int64_t offset_ns() const noexcept { return bits_ >> 2; }

 private:
  std::int64_t bits_ = 0;
};

}  // namespace observatory::detail
