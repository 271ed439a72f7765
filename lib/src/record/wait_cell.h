#pragma once

#include <observatory/detail/cell.h>

#include <array>
#include <cstdint>
#include <optional>

namespace observatory::detail {

/// A number of events and the sum of their moments, both modulo 2^64.
struct Moments {
  std::uint64_t count = 0;
  std::uint64_t sum_ns = 0;
};

/// When a path's calls were suspended on one thread, or when they were resumed there. A task may do each on another
/// thread, and each writes only its own cell. Writes alternate between two copies, so a descheduled writer never
/// holds a reader up. Threads: add() on the owner only.
class WaitCell {
 public:
  /// A call that recurses directly has no wait of its own, so it has no moment.
  void add(std::optional<std::int64_t> moment_ns) noexcept {
    calls_.publish(calls_.get() + 1);
    if (!moment_ns) return;
    const std::uint64_t count = count_.get();
    sums_ns_[(count + 1) % 2].publish(sums_ns_[count % 2].get() + static_cast<std::uint64_t>(*moment_ns));
    count_.publish(count + 1);
  }

  [[nodiscard]] std::uint64_t calls() const noexcept { return calls_.read(); }

  [[nodiscard]] std::optional<Moments> moments() const noexcept {
    for (int tries = 0; tries < max_read_attempts; ++tries) {
      const std::uint64_t count = count_.read();
      const std::uint64_t sum_ns = sums_ns_[count % 2].read();
      if (count_.get() == count) return Moments{count, sum_ns};
    }
    return std::nullopt;
  }

 private:
  static constexpr int max_read_attempts = 1000;

  Sum calls_;
  Sum count_;
  std::array<Sum, 2> sums_ns_;
};

}  // namespace observatory::detail
