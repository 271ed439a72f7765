#include "runtime/periodic_thread.h"

#include <algorithm>
#include <array>
#include <thread>

#include "base/kernel_file.h"
#include "base/quiet_thread.h"
#include "record/thread_list.h"

namespace observatory::detail {
namespace {

// How long the thread can hold up the exit of a process whose main thread has called pthread_exit().
constexpr std::chrono::milliseconds longest_nap{500};

// A host's allocator may record on the thread as it ends, which must not start another.
OBS_DETAIL_TLS bool is_periodic_thread = false;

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

void wait_for_next_turn(std::chrono::milliseconds interval) noexcept {
  for (; interval.count() > 0; interval -= longest_nap) {
    std::this_thread::sleep_for(std::min(interval, longest_nap));
    if (!any_thread_records() && has_main_thread_exited()) return;
  }
}

}  // namespace

void PeriodicThread::run(std::chrono::milliseconds interval) noexcept {
  is_periodic_thread = true;
  for (bool needed = true; needed;) {
    wait_for_next_turn(interval);
    // A thread joins the list and then looks at the flag; this does the reverse. So one of them goes on.
    if (!wanted_ || !any_thread_records()) {
      runs_ = false;
      needed = wanted_ && any_thread_records() && !runs_.exchange(true);
    }
    job_();
  }
}

bool PeriodicThread::start(std::chrono::milliseconds interval) noexcept {
  wanted_ = true;
  if (is_periodic_thread || runs_.exchange(true)) return true;
  try {
    start_quiet_thread(name_, [this, interval] { run(interval); }).detach();
  } catch (...) {
    runs_ = false;
    return false;
  }
  return true;
}

}  // namespace observatory::detail
