#include "runtime/report_thread.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <thread>

#include "base/kernel_file.h"
#include "base/quiet_thread.h"
#include "record/thread_list.h"

namespace observatory::detail {
namespace {

// How long the thread can hold up the exit of a process whose main thread has called pthread_exit().
constexpr std::chrono::milliseconds longest_report_nap{500};

constinit std::atomic<bool> report_thread_runs{false};
// A host's allocator may record on the thread as it ends, which must not start another.
OBS_DETAIL_TLS bool is_report_thread = false;

bool any_thread_records() noexcept {
  bool found = false;
  all_threads.for_each([&](const ThreadState& thread) { found = found || !thread.exited; });
  return found;
}

bool has_main_thread_exited() noexcept {
  std::array<char, 64> buffer{};
  const std::string_view status = read_kernel_line("/proc/self/stat", buffer);
  return status.substr(status.rfind(')') + 1).starts_with(" Z");
}

void wait_for_next_report(std::chrono::milliseconds interval) noexcept {
  for (; interval.count() > 0; interval -= longest_report_nap) {
    std::this_thread::sleep_for(std::min(interval, longest_report_nap));
    if (!any_thread_records() && has_main_thread_exited()) return;
  }
}

void run_report_thread(std::chrono::milliseconds interval, void (*write)() noexcept) noexcept {
  is_report_thread = true;
  for (bool needed = true; needed;) {
    wait_for_next_report(interval);
    // A thread joins the list and then looks at the flag; this does the reverse. So one of them goes on reporting.
    if (!any_thread_records()) {
      report_thread_runs = false;
      needed = any_thread_records() && !report_thread_runs.exchange(true);
    }
    write();
  }
}

}  // namespace

bool start_report_thread(std::chrono::milliseconds interval, void (*write)() noexcept) noexcept {
  if (is_report_thread || report_thread_runs.exchange(true)) return true;
  try {
    start_quiet_thread("obs-report-file", [interval, write] { run_report_thread(interval, write); }).detach();
  } catch (...) {
    report_thread_runs = false;
    return false;
  }
  return true;
}

void forget_report_thread() noexcept { report_thread_runs = false; }

}  // namespace observatory::detail
