// The thread that gathers incidents when no reader has, before the trace overwrites their calls.
// Threads: any, with recording suppressed.
#pragma once

namespace observatory::detail {

/// Starts it unless it runs, if a budget has been set and the trace is on.
void watch_for_incidents() noexcept;

/// For the child of a fork(), which that thread did not come along to.
void forget_incident_thread() noexcept;

}  // namespace observatory::detail
