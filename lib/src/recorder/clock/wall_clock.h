// The process's wall time in nanoseconds: continuous, whichever source drives it. Threads: any.
//
// It starts on steady_clock. Reads made along the way measure the CPU counter's rate, and after about 20 ms the
// counter takes over. So nothing pauses to calibrate, and no recorded time is ever rescaled.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace observatory::detail {

/// Smaller steps back come from the counters of two cores, or from a change of source, and are nobody's fault.
inline constexpr std::int64_t notable_step_ns = 1'000'000;

/// It goes on from where it was if its source steps back, as the counter does when a system suspend resets it.
std::int64_t wall_ns() noexcept;

/// Looks for such a step, and gives how many there have been since the last call. Each outdates counter_conversion().
std::uint64_t check_wall_clock() noexcept;

/// wall_ns() is `ticks_to_ns(read_counter(), scale) + offset_ns`.
struct CounterConversion {
  std::uint64_t scale;
  std::int64_t offset_ns;
};

/// Present while the counter drives the wall time. A manual clock that stands in for the counter gives a scale of zero,
/// so that phases take the same code path as in production. It is then valid until the next advance.
std::optional<CounterConversion> counter_conversion() noexcept;

/// Moves to the CPU's counter if it can be trusted, or back to steady_clock.
void prefer_counter(bool wanted) noexcept;

/// What drives the wall time, or will once it is measured: "manual", "tsc" or "steady".
std::string_view wall_clock_name() noexcept;

/// Manual clocks nest: time stands still from the first start to the last stop.
void start_manual_clock() noexcept;
void stop_manual_clock() noexcept;
void advance_manual_clock(std::int64_t step_ns) noexcept;
bool clock_is_manual() noexcept;

}  // namespace observatory::detail
