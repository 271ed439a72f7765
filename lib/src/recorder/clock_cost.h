#pragma once

namespace observatory::detail {

/// What one read of the clock in force takes at least, measured once for each clock. Each call of a phase has two.
/// Zero under the sampled clock, whose phases read none, and under a manual one. Threads: any.
double clock_read_cost_ns() noexcept;

}  // namespace observatory::detail
