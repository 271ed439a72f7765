#pragma once

#include <cstdint>
#include <optional>

namespace observatory::detail {

/// A thread's or a Task's live bytes at one moment.
struct LiveBytes {
  std::uint64_t bytes = 0;
  /// What other threads have freed without having allocated it, since `bytes` was last zero. It may be any part of
  /// them.
  std::uint64_t doubt = 0;
};

/// A memory peak, or none. One word, so that another thread can read it whole. A higher one compares greater.
class Peak {
 public:
  constexpr Peak() noexcept = default;
  static Peak absolute(LiveBytes peak) noexcept { return {peak.bytes, peak.doubt}; }
  static Peak above(LiveBytes start, LiveBytes peak) noexcept {
    if (peak.doubt <= start.doubt) [[likely]]
      return {peak.bytes - start.bytes, 0};
    return {peak.bytes - start.bytes, peak.doubt - start.doubt};
  }

  explicit operator bool() const noexcept { return word_ != 0; }
  bool operator<(Peak other) const noexcept { return word_ < other.word_; }

  /// Other threads may have freed a good part of it, so it is no more than an upper bound.
  [[nodiscard]] bool doubtful() const noexcept { return word_ != 0 && word_ % 2 == 0; }
  [[nodiscard]] std::optional<std::uint64_t> known_bytes() const noexcept {
    return word_ % 2 == 0 ? std::nullopt : std::optional(word_ / 2 - 1);
  }

 private:
  // Every program frees a little across threads, such as what a new thread is started with.
  static constexpr std::uint64_t tolerated_share = 16;

  Peak(std::uint64_t bytes, std::uint64_t doubt) noexcept : word_((bytes + 1) * 2 + 1) {
    if (doubt > bytes / tolerated_share && bytes != 0) [[unlikely]]
      --word_;
  }

  std::uint64_t word_ = 0;
};

}  // namespace observatory::detail
