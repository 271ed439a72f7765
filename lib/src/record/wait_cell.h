#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "record/cell.h"

namespace observatory::detail {

/// Suspensions less resumptions, and the moments of resumptions less those of suspensions, both modulo 2^64.
/// Summed over all threads, the time waited up to `now` is `moments_ns + tasks * now`.
struct WaitBalance {
  std::uint64_t tasks = 0;
  std::uint64_t moments_ns = 0;
};

/// One thread's share of a WaitBalance. A task may suspend on one thread and resume on another, and each writes only
/// its own cell. Writes alternate between two copies, so a descheduled writer never holds a reader up.
/// Threads: suspend() and resume() on the owner only.
class WaitCell {
 public:
  void suspend(std::int64_t now_ns) noexcept { change(1, -now_ns); }
  void resume(std::int64_t now_ns) noexcept { change(-1, now_ns); }

  [[nodiscard]] std::optional<WaitBalance> read() const noexcept {
    for (int tries = 0; tries < 1000; ++tries) {
      const std::uint64_t version = version_.read();
      const WaitBalance balance{copies_[version % 2].tasks.read(), copies_[version % 2].moments_ns.read()};
      if (version_.get() == version) return balance;
    }
    return std::nullopt;
  }

 private:
  struct Copy {
    Sum tasks;
    Sum moments_ns;
  };

  void change(std::int64_t tasks, std::int64_t moments_ns) noexcept {
    const std::uint64_t version = version_.get();
    const Copy& from = copies_[version % 2];
    Copy& to = copies_[(version + 1) % 2];
    to.tasks.publish(from.tasks.get() + static_cast<std::uint64_t>(tasks));
    to.moments_ns.publish(from.moments_ns.get() + static_cast<std::uint64_t>(moments_ns));
    version_.publish(version + 1);
  }

  Sum version_;
  std::array<Copy, 2> copies_;
};

}  // namespace observatory::detail
