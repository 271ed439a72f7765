#pragma once

#include <observatory/detail/recording.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>

namespace observatory::detail {

/// The latest calls that were ended while no thread had them open. One that is inside a suspended Task ends when
/// that comes back. Threads: add() under the registry lock, the rest anywhere.
class StrayEnds {
 public:
  void add(Token token) noexcept {
    tokens_[count_ % tokens_.size()] = token;
    ++count_;
  }

  [[nodiscard]] std::uint64_t count() const noexcept { return count_; }
  [[nodiscard]] bool has(Token token) const noexcept {
    return std::find(tokens_.begin(), tokens_.end(), token) != tokens_.end();
  }

 private:
  std::array<std::atomic<Token>, 256> tokens_{};
  std::atomic<std::uint64_t> count_{0};
};

inline constinit StrayEnds stray_ends;

}  // namespace observatory::detail
