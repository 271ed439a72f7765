#pragma once

#include <observatory/snapshot.h>

namespace observatory::detail {

/// If OBSERVATORY_REPORT is set, or there is a black box, has a report written when the process exits. The core's
/// start-up calls it once, before main, which also pulls this code into every static host that records anything.
void arm_exit_report() noexcept;

/// What happens at exit. A later call writes the report again. Threads: any.
void write_exit_report() noexcept;

/// Lets the periodic reports go on after write_exit_report(), in a process that has not ended after all.
void resume_reports() noexcept;

/// Ends the thread of the periodic reports, after write_exit_report().
void stop_reports() noexcept;

/// Tells that this process records, which starts the reports of OBSERVATORY_REPORT_EVERY.
/// Threads: any, with recording suppressed.
void start_reports() noexcept;

/// As RuntimeHooks::note_baseline.
void note_baseline(const Snapshot& baseline);

/// For the child of a fork(). It neither allocates nor starts a thread.
void restart_reports_in_child() noexcept;

}  // namespace observatory::detail
