// The process's identity, and the settings that every thread follows.
#pragma once

#include <observatory/settings.h>

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "platform/clocks.h"
#include "platform/this_process.h"
#include "recorder/clock/stamp.h"
#include "recorder/clock/wall_clock.h"

namespace observatory::detail {

/// Threads: any. Whoever changes a setting calls request_from_all_threads() afterwards.
struct ProcessState {
  void start_now() noexcept {
    pid = process_id();
    started_ns = wall_ns();
    started_unix_ns = unix_ns();
    started_cpu_ns = process_cpu_ns();
  }

  /// The kernel's count also has the time before an exec(), which is another program's.
  [[nodiscard]] std::uint64_t cpu_ns_since_start() const noexcept {
    return std::max(process_cpu_ns(), started_cpu_ns.load()) - started_cpu_ns;
  }

  std::atomic<Clock> clock{Clock::tsc};
  std::atomic<std::uint64_t> resets{0};
  std::atomic<std::uint64_t> budget_changes{0};
  std::atomic<std::uint64_t> forks{0};                ///< Between the first process and this one.
  std::atomic<std::uint32_t> last_inherited_path{0};  ///< Paths up to this id were made before the last fork().
  std::atomic<bool> has_budgets{false};               ///< One has been set at some time.
  std::atomic<bool> has_been_read{false};             ///< A snapshot has been taken.
  Profiling wanted_profiling;                         ///< Under the settings lock.

  std::atomic<ProcessId> pid{0};
  std::atomic<std::int64_t> started_ns{0};
  std::atomic<std::int64_t> started_unix_ns{0};
  std::atomic<std::uint64_t> started_cpu_ns{0};
};

inline constinit ProcessState process_state;

/// A wall time as snapshots give it. Zero for an earlier one.
[[gnu::always_inline]] inline std::uint64_t since_process_start(std::int64_t wall_ns) noexcept {
  return ns_between(Stamp::at(process_state.started_ns), Stamp::at(wall_ns));
}

inline std::uint64_t process_age_ns() noexcept { return since_process_start(wall_ns()); }

/// The clock that phases follow now: the chosen one, unless a manual clock overrides it.
inline Clock effective_clock() noexcept { return clock_is_manual() ? Clock::steady : process_state.clock.load(); }

}  // namespace observatory::detail
