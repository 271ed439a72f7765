#pragma once

#include <observatory/settings.h>

namespace observatory::detail {

/// Runs once, when the library is loaded or at its first use if that comes sooner. Call it, with recording suppressed,
/// before taking any lock.
void start_up() noexcept;

void choose_clock(Clock clock) noexcept;

/// A trace that the system has no room for is off, and a problem.
void set_trace_bytes(std::size_t bytes) noexcept;

}  // namespace observatory::detail
