// The kernel's clocks. Threads: any, also in a signal handler.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace observatory::detail {

std::int64_t monotonic_ns() noexcept;
std::int64_t unix_ns() noexcept;
inline std::int64_t unix_ms() noexcept { return unix_ns() / 1'000'000; }

/// "2030-01-31 12:00:00.000 UTC". Not for a signal handler.
std::string utc_text(std::int64_t unix_ms);

/// Names the clock of one thread's CPU time, which any thread of the process may read.
enum class CpuClock : std::int32_t {};

CpuClock own_cpu_clock() noexcept;
/// By the thread's id. It cannot be read unless that is a thread of this process.
CpuClock cpu_clock_of(std::uint64_t thread) noexcept;

/// The calling thread's CPU time as the kernel's ticks have found it.
struct TickedTime {
  std::int64_t user_ns = 0;
  std::int64_t kernel_ns = 0;
};

TickedTime read_own_ticked_time() noexcept;

/// Nothing once that thread has exited.
std::optional<std::int64_t> read_cpu_ns(CpuClock clock) noexcept;

}  // namespace observatory::detail
