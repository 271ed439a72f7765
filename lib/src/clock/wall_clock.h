// The process's wall time in nanoseconds: one line, whichever source drives it. Threads: any.
//
// It starts on steady_clock. Reads made along the way measure the CPU counter's rate, and after about 20 ms the
// counter takes over. So nothing pauses to calibrate, and no recorded time is ever rescaled.
#pragma once

#include <cstdint>
#include <ctime>
#include <optional>

namespace observatory::detail {

std::int64_t wall_ns() noexcept;

/// wall_ns() is `ticks_to_ns(read_counter(), scale) + offset_ns`.
struct CounterLine {
  std::uint64_t scale;
  std::int64_t offset_ns;
};

/// Present while the counter drives the wall time.
std::optional<CounterLine> counter_line() noexcept;

/// Moves to the CPU's counter if it can be trusted, or back to steady_clock.
void prefer_counter(bool wanted) noexcept;

/// Whether the counter drives the wall time, or will once it is measured.
bool counter_is_chosen() noexcept;

/// Manual clocks nest: time stands still from the first hold to the last release.
void hold_wall_clock() noexcept;
void release_wall_clock() noexcept;
void advance_wall_clock(std::int64_t step_ns) noexcept;
bool wall_clock_is_held() noexcept;

/// Absent if the clock is gone, as that of an exited thread is.
std::optional<std::int64_t> read_clock_ns(clockid_t clock) noexcept;

inline std::int64_t unix_ms() noexcept { return read_clock_ns(CLOCK_REALTIME).value_or(0) / 1'000'000; }

}  // namespace observatory::detail
