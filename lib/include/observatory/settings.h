// Process-wide settings. Threads: any, at any time, also with phases open.
#pragma once

#include <observatory/detail/config.h>

#include <chrono>
#include <cstddef>
#include <string_view>

namespace observatory {

enum class Clock {
  tsc,      ///< The CPU's counter where it can be trusted, else `steady`. The default.
  steady,   ///< std::chrono::steady_clock.
  cpu,      ///< Each thread's CPU time, so blocked time is left out.
  sampled,  ///< Phases read no clock. Calls are exact, times are estimates, durations are left out.
};

/// Bounds on what is kept apart. Past them, records go to an entry named "(overflow)".
struct Limits {
  std::size_t depth = 64;      ///< Phases in a path, 80 at most.
  std::size_t repeats = 4;     ///< Times that one name appears in a path.
  std::size_t paths = 10000;   ///< Distinct paths. A tenth is reserved for depths 1 to 3.
  std::size_t names = 100000;  ///< Distinct phase names, and as many metric names.
  std::size_t series = 10000;  ///< Series in one family.
  /// The trace's memory, of which it takes only what it has used. Zero switches it off, and a change empties it.
  std::size_t trace_bytes = std::size_t{16} << 20;
};

/// Why a phase takes its time and memory. All are off by default.
struct Profiling {
  bool cpu = false;        ///< Split it into computing, blocked and preempted.
  bool functions = false;  ///< Sample the call stacks of the computing. The program must link observatory::profiler.
  bool waits = false;  ///< Sample what blocked threads wait for. It brings `cpu` with it, and needs the profiler too.
  bool heap = false;   ///< Sample allocations. The program must link observatory::heap.
  /// Of `functions`, for each second that a thread computes, up to 10,000. Zero means 100.
  unsigned samples_per_second = 0;
};

/// While off, no phase starts and counters and histograms stand still. Open phases run on and gauges stay current.
OBS_DETAIL_API void set_enabled(bool enabled) noexcept;

/// Overrides OBSERVATORY_CLOCK. What is already recorded stays.
OBS_DETAIL_API void set_clock(Clock clock) noexcept;

/// Overrides OBSERVATORY_PROFILE. What is already recorded stays. A switch that cannot work here is a problem.
OBS_DETAIL_API void set_profiling(const Profiling& profiling) noexcept;

/// Applies to paths, names and series that are first met after the call, so call it early.
OBS_DETAIL_API void set_limits(const Limits& limits) noexcept;

/// Counts calls of `phase` that take longer than `budget`, and flags those still open past it. Zero is no budget.
/// With a `*` in it, `phase` is a pattern, for the names that have no budget of their own and are not idle.
OBS_DETAIL_API void set_budget(std::string_view phase, std::chrono::nanoseconds budget) noexcept;

/// Says that `phase` waits for work. Its self time is kept, but left out of shares, charts and `observatory diff`.
OBS_DETAIL_API void set_idle(std::string_view phase) noexcept;

/// Names the calling thread in snapshots. Its name in the operating system, the default, is left alone.
OBS_DETAIL_API void set_thread_name(std::string_view name) noexcept;

/// Tells this process from others of its program, in dumps and reports. Overrides OBSERVATORY_LABEL.
OBS_DETAIL_API void set_label(std::string_view label) noexcept;

}  // namespace observatory
