// The process's identity, and the settings that every thread follows.
#pragma once

#include <observatory/settings.h>
#include <sys/types.h>

#include <atomic>
#include <cstdint>

#include "clock/stamp.h"
#include "clock/wall_clock.h"

namespace observatory::detail {

/// Threads: any. Whoever changes a setting calls request_from_all_threads() afterwards.
struct ProcessState {
  std::atomic<Clock> clock{Clock::tsc};
  std::atomic<std::uint64_t> resets{0};
  std::atomic<std::uint64_t> budget_changes{0};
  std::atomic<std::uint64_t> forks{0};                ///< Between the first process and this one.
  std::atomic<std::uint32_t> last_inherited_path{0};  ///< Paths up to this id were made before the last fork().
  std::atomic<bool> has_tasks{false};                 ///< One has been suspended at some time.
  std::atomic<bool> has_budgets{false};               ///< One has been set at some time.
  // Of set_profiling(), as far as it can work. They change under the collector lock.
  std::atomic<bool> profiles_cpu{false};
  std::atomic<bool> profiles_functions{false};
  /// For how long `cpu` has been switched off. While it is, less the wall time of the switch, which makes it negative.
  std::atomic<std::int64_t> cpu_unprofiled_ns{0};
  std::atomic<pid_t> pid{0};
  std::atomic<std::int64_t> started_ns{0};
  std::atomic<std::int64_t> started_unix_ms{0};
};

inline constinit ProcessState process_state;

/// A wall time as snapshots give it. Zero for an earlier one.
inline std::uint64_t since_process_start(std::int64_t wall_ns) noexcept {
  return ns_between(Stamp::at(process_state.started_ns), Stamp::at(wall_ns));
}

inline std::uint64_t process_age_ns() noexcept { return since_process_start(wall_ns()); }

/// A wall time, by a clock that stands still while `cpu` is switched off.
inline std::int64_t cpu_profiled_time_ns(std::int64_t wall_ns) noexcept {
  const std::int64_t unprofiled_ns = process_state.cpu_unprofiled_ns;
  return unprofiled_ns < 0 ? -unprofiled_ns : wall_ns - unprofiled_ns;
}

/// Under the collector lock.
inline void set_profiles_cpu(bool on) noexcept {
  std::atomic<std::int64_t>& unprofiled_ns = process_state.cpu_unprofiled_ns;
  if (on == (unprofiled_ns < 0)) unprofiled_ns += on ? wall_ns() : -wall_ns();
  process_state.profiles_cpu = on;
}

/// The clock that phases follow now: the chosen one, unless a manual clock overrides it.
inline Clock effective_clock() noexcept { return clock_is_manual() ? Clock::steady : process_state.clock.load(); }

}  // namespace observatory::detail
