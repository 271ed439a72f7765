#pragma once

#include <cstdint>
#include <unordered_map>

#include "collect/path_totals.h"
#include "record/thread_state.h"

namespace observatory::detail {

/// The time that each path has spent suspended in a Task, and its calls that are suspended now.
/// Threads: unobserved, under the collector lock.
class Waits {
 public:
  /// Does all of retire() that can fail.
  void make_room_for(const ThreadState& thread);
  /// Keeps what an exited thread recorded.
  void retire(const ThreadState& thread);

  /// Reads every thread that is not retired, and adds the result to `paths`.
  void settle(TotalsByPath& paths);

 private:
  /// Suspensions less resumptions, modulo 2^64. The time waited up to `now` is `count * now - sum_ns`.
  struct Balance {
    std::uint64_t calls = 0;
    Moments moments;
    bool unread = false;
    std::uint64_t reported_ns = 0;  // A reading errs on the low side, so the highest one stands.
  };

  static void add_moments(Balance& balance, const WaitCell& cell, std::uint64_t sign) noexcept;

  std::unordered_map<std::uint32_t, Balance> retired_;  // By path id.
};

}  // namespace observatory::detail
