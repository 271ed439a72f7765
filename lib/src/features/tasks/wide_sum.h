#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "base/wide.h"
#include "recorder/cell.h"

namespace observatory::detail {

/// A number of values and their sum in 128 bits. Writes alternate between two copies, so a descheduled writer never
/// holds a reader up. Threads: add() on the owner only.
class WideSum {
 public:
  struct Reading {
    std::uint64_t count = 0;
    Wide sum = 0;
  };

  void add(Wide value) noexcept {
    const std::uint64_t count = count_.get();
    const Wide sum = sum_at(count) + value;
    low_[(count + 1) % 2].publish(static_cast<std::uint64_t>(sum));
    high_[(count + 1) % 2].publish(static_cast<std::uint64_t>(sum >> 64U));
    count_.publish(count + 1);
  }

  /// Nothing if it changes faster than it can be read.
  [[nodiscard]] std::optional<Reading> read() const noexcept {
    for (int tries = 0; tries < max_read_attempts; ++tries) {
      const std::uint64_t count = count_.read();
      const Wide sum = sum_at(count);
      if (count_.get() == count) return Reading{count, sum};
    }
    return std::nullopt;
  }

 private:
  static constexpr int max_read_attempts = 1000;

  [[nodiscard]] Wide sum_at(std::uint64_t count) const noexcept {
    return Wide{high_[count % 2].read()} << 64U | low_[count % 2].read();
  }

  // A black box holds these as they are, so their order is part of its format.
  Sum count_;
  std::array<Sum, 2> low_;
  std::array<Sum, 2> high_;
};

}  // namespace observatory::detail
