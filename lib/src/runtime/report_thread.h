// The thread that rewrites the report for OBSERVATORY_REPORT_EVERY.
#pragma once

#include <chrono>

namespace observatory::detail {

/// Starts it unless it runs. It calls `write` that often, and ends once no thread that records is left, so that it
/// keeps no process alive. Says whether it runs. Threads: any, with recording suppressed.
bool start_report_thread(std::chrono::milliseconds interval, void (*write)() noexcept) noexcept;

/// For the child of a fork(), which has no such thread.
void forget_report_thread() noexcept;

}  // namespace observatory::detail
