#pragma once

namespace observatory::detail {

/// What one call of a phase costs on the clock in force. It is measured once for each clock, in tens of
/// microseconds, on a state that no snapshot shows. Threads: any, with recording suppressed.
double phase_cost_ns();

}  // namespace observatory::detail
