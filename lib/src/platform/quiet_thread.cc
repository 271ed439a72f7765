#include "platform/quiet_thread.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <utility>

#include "platform/exit_guard.h"
#include "platform/signal_blocker.h"

namespace observatory::detail {
namespace {

// Empty if it could not be read, which the kernel then refuses to apply.
constinit cpu_set_t affinity_at_load{};

[[gnu::constructor(101)]] void remember_affinity() noexcept {
  sched_getaffinity(getpid(), sizeof affinity_at_load, &affinity_at_load);
}

/// The creator does this, since a thread that is pinned behind a real-time one would never get to.
void use_ordinary_scheduling(pthread_t thread) noexcept {
  const int policy = sched_getscheduler(0);
  const sched_param no_priority{};
  if (policy == SCHED_FIFO || policy == SCHED_RR) pthread_setschedparam(thread, SCHED_OTHER, &no_priority);
  pthread_setaffinity_np(thread, sizeof affinity_at_load, &affinity_at_load);
}

OBS_DETAIL_TLS bool was_started_quiet = false;
constinit std::atomic<QuietThreadCount> thread_count{};

QuietThreadCount in_this_process(QuietThreadCount count) noexcept {
  const pid_t process = getpid();
  return count.process == process ? count : QuietThreadCount{.process = process};
}

void count_threads(int change) noexcept {
  QuietThreadCount seen = thread_count;
  QuietThreadCount next;
  do {
    next = in_this_process(seen);
    next.running = static_cast<std::int16_t>(next.running + change);
    ++next.changes;
  } while (!thread_count.compare_exchange_weak(seen, next));
}

}  // namespace

bool is_quiet_thread() noexcept { return was_started_quiet; }

QuietThreadCount quiet_thread_count() noexcept { return in_this_process(thread_count); }

std::thread start_quiet_thread(const char* name, std::function<void()> body) {
  guard_exit();
  // The thread inherits this mask, which leaves it no moment at which it could take a signal.
  const SignalBlocker blocker;
  auto ready = std::make_shared<std::mutex>();
  const std::lock_guard until_ready(*ready);
  std::thread thread([name, ready, run = std::move(body)] {
    // Had it already ended, its id would be zero, and the calls below would change their caller.
    { const std::lock_guard wait(*ready); }
    pthread_setname_np(pthread_self(), name);
    was_started_quiet = true;
    count_threads(1);
    run();
    count_threads(-1);
  });
  use_ordinary_scheduling(thread.native_handle());
  return thread;
}

}  // namespace observatory::detail
