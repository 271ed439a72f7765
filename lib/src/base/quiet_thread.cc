#include "base/quiet_thread.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <memory>
#include <mutex>
#include <utility>

#include "base/signal_blocker.h"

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

}  // namespace

std::thread start_quiet_thread(const char* name, std::function<void()> body) {
  // The thread inherits this mask, which leaves it no moment at which it could take a signal.
  const SignalBlocker blocker;
  auto ready = std::make_shared<std::mutex>();
  const std::lock_guard until_ready(*ready);
  std::thread thread([name, ready, run = std::move(body)] {
    // Had it already ended, its id would be zero, and the calls below would change their caller.
    { const std::lock_guard wait(*ready); }
    pthread_setname_np(pthread_self(), name);
    run();
  });
  use_ordinary_scheduling(thread.native_handle());
  return thread;
}

}  // namespace observatory::detail
