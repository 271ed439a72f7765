#include "recorder/periodic_thread.h"

#include <algorithm>
#include <thread>

#include "platform/quiet_thread.h"
#include "recorder/last_thread.h"

namespace observatory::detail {
namespace {

// How long the thread can hold up the exit of a process whose main thread has called pthread_exit().
constexpr std::chrono::milliseconds longest_nap{500};

void wait_for_next_turn(std::chrono::milliseconds interval, const std::atomic<bool>& is_wanted) noexcept {
  for (; interval.count() > 0; interval -= longest_nap) {
    std::this_thread::sleep_for(std::min(interval, longest_nap));
    if (!is_wanted || may_be_last_thread()) return;
  }
}

}  // namespace

bool PeriodicThread::is_needed() const noexcept {
  return wanted_ && (serves_ == Serves::every_thread ? !may_be_last_thread() : any_thread_records());
}

void PeriodicThread::run(std::chrono::milliseconds interval) noexcept {
  starts_no_threads = true;
  for (bool needed = true; needed;) {
    wait_for_next_turn(interval, wanted_);
    // A thread joins the list and then looks at the flag; this does the reverse. So one of them goes on.
    if (!is_needed()) {
      runs_ = false;
      needed = is_needed() && !runs_.exchange(true);
    }
    job_();
  }
}

bool PeriodicThread::start(std::chrono::milliseconds interval) noexcept {
  wanted_ = true;
  if (starts_no_threads || runs_.exchange(true)) return true;
  try {
    start_quiet_thread(name_, [this, interval] { run(interval); }).detach();
  } catch (...) {
    runs_ = false;
    return false;
  }
  return true;
}

}  // namespace observatory::detail
