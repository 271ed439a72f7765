#include "platform/quiet_thread.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <utility>

#include "platform/clocks.h"
#include "platform/exit_guard.h"
#include "platform/own_descriptors.h"
#include "platform/signal_blocker.h"
#include "platform/this_thread.h"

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

// Zero in a free place. A thread that finds none passes for one of the host's.
constinit std::array<std::atomic<std::uint64_t>, 128> quiet_thread_ids{};
constinit std::atomic<std::int64_t> ended_quiet_threads_cpu_ns{0};

void replace_thread_id(std::uint64_t from, std::uint64_t to) noexcept {
  for (std::atomic<std::uint64_t>& id : quiet_thread_ids) {
    if (std::uint64_t expected = from; id.compare_exchange_strong(expected, to)) return;
  }
}

}  // namespace

bool is_quiet_thread() noexcept { return was_started_quiet; }

bool is_quiet_thread(std::uint64_t thread) noexcept {
  return std::count(quiet_thread_ids.begin(), quiet_thread_ids.end(), thread) != 0;
}

std::int64_t quiet_threads_cpu_ns() noexcept {
  std::int64_t ns = 0;
  for (const std::uint64_t id : quiet_thread_ids) ns += id == 0 ? 0 : read_cpu_ns(cpu_clock_of(id)).value_or(0);
  return ns + ended_quiet_threads_cpu_ns;
}

void forget_quiet_threads() noexcept {
  for (std::atomic<std::uint64_t>& id : quiet_thread_ids) id = 0;
  ended_quiet_threads_cpu_ns = 0;
}

QuietThreadCount quiet_thread_count() noexcept { return in_this_process(thread_count); }

std::thread start_quiet_thread(const char* name, std::function<void()> body) {
  guard_exit();
  // The thread inherits this mask, which leaves it no moment at which it could take a signal.
  const SignalBlocker blocker;
  auto ready = std::make_shared<std::mutex>();
  const std::lock_guard until_ready(*ready);
  auto life = [name, ready, run = std::move(body)] {
    // Had it already ended, its id would be zero, and the calls below would change their caller.
    { const std::lock_guard wait(*ready); }
    pthread_setname_np(pthread_self(), name);
    was_started_quiet = true;
    count_threads(1);
    replace_thread_id(0, os_thread_id());
    run();
    end_companion_thread();
    ended_quiet_threads_cpu_ns += read_cpu_ns(own_cpu_clock()).value_or(0);
    replace_thread_id(os_thread_id(), 0);
    count_threads(-1);
  };
  std::thread thread;
  with_hosts_descriptors([&] { thread = std::thread(std::move(life)); });
  use_ordinary_scheduling(thread.native_handle());
  return thread;
}

}  // namespace observatory::detail
