#pragma once

namespace observatory::detail {

/// Reads OBSERVATORY_REPORT and, if it is set, has a report written when the process exits. The core's start-up
/// calls it once, before main, which also pulls this code into every static host that records anything.
void arm_exit_report() noexcept;

}  // namespace observatory::detail
