// The library's start, and the settings that every thread follows.
#pragma once

#include <observatory/settings.h>
#include <sys/types.h>

#include <atomic>
#include <cstdint>

namespace observatory::detail {

/// Threads: any. Whoever changes a setting calls announce_settings() afterwards.
struct ProcessState {
  std::atomic<Clock> clock{Clock::tsc};
  std::atomic<std::uint64_t> resets{0};
  std::atomic<std::uint64_t> budget_changes{0};
  std::atomic<std::uint64_t> forks{0};                ///< Between the first process and this one.
  std::atomic<std::uint32_t> last_inherited_path{0};  ///< Paths up to this id were made before the last fork().
  std::atomic<bool> has_tasks{false};                 ///< One has been suspended at some time.
  std::atomic<pid_t> pid{0};
  std::atomic<std::int64_t> started_ns{0};
  std::atomic<std::int64_t> started_unix_ms{0};
};

inline constinit ProcessState process_state;

/// Runs once, when the library is loaded or at its first use if that comes sooner. Call it, unobserved, before
/// taking any lock.
void start_up() noexcept;

/// Wall time since the start of this process.
std::uint64_t process_age_ns() noexcept;

void choose_clock(Clock clock) noexcept;

/// The clock that phases follow now: the chosen one, unless a manual clock overrides it.
Clock clock_in_force() noexcept;

}  // namespace observatory::detail
