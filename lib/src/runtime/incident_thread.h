// The short-lived thread that gathers incidents when no reader has, before the trace overwrites their calls.
#pragma once

namespace observatory::detail {

/// Threads: any, with recording suppressed.
void start_gathering_incidents() noexcept;

/// For the child of a fork(), which that thread did not come along to.
void forget_incident_thread() noexcept;

}  // namespace observatory::detail
