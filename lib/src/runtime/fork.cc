// The child neither allocates nor frees here: the host's allocator may not be ready, and the states of the threads
// that did not come along may be in the middle of a change.
#include "runtime/fork.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/locks.h"
#include "features/captures/slowest.h"
#include "recorder/clock/wall_clock.h"
#include "features/metrics/callbacks.h"
#include "platform/process_copy.h"
#include "platform/timed_lock.h"
#include "recorder/observers.h"
#include "recorder/process_state.h"
#include "features/cpu_split/stretches.h"
#include "recorder/suppress_recording.h"
#include "recorder/thread_clock.h"
#include "recorder/thread_list.h"
#include "recorder/threads.h"
#include "features/trace/trace_store.h"
#include "recorder/registry/problems.h"
#include "runtime/exit_report.h"
#include "features/trace/incident_thread.h"
#include "runtime/profiling.h"
#include "features/sampled_clock/sampler_thread.h"

namespace observatory::detail {
namespace {

// The forking thread's own state while it holds the locks and has recording suppressed, else null.
OBS_DETAIL_TLS ThreadCells* forking_thread = nullptr;

// In the order they are taken. Each is null where the forking thread did not get it.
OBS_DETAIL_TLS decltype(locks->in_order()) held_locks{};

void take_locks(std::size_t first, std::chrono::milliseconds patience) noexcept {
  held_locks = locks->in_order();
  for (std::size_t i = 0; i < held_locks.size(); ++i) {
    if (i < first || !lock_within(*held_locks[i], patience)) held_locks[i] = nullptr;
  }
}

void before_fork() noexcept {
  // A signal handler that interrupted the library forks, as a crash reporter may. This thread may hold a lock.
  if (SuppressRecording::active()) return;
  forking_thread = std::exchange(obs_detail_this_thread, suppressed_thread);
  // The host's own fork handler may have locked its allocator, in which the holder of one of our locks then waits
  // for good. Tables are whole wherever they allocate, since that can fail, so the fork goes ahead without that lock.
  take_locks(Locks::first_brief, std::chrono::seconds(1));
}

void release_locks() noexcept {
  for (std::mutex* lock : held_locks) {
    if (lock != nullptr) lock->unlock();
  }
}

/// Also releases those that threads which did not come along still hold.
void renew_locks() noexcept {
  release_locks();
  new (&*locks) Locks;
}

void after_fork_in_parent() noexcept {
  if (forking_thread == nullptr) return;
  release_locks();
  obs_detail_this_thread = std::exchange(forking_thread, nullptr);
}

void restart_series(SeriesCell& cell) noexcept {
  // The next record claims the cell again, which empties it.
  if (cell.key.load(std::memory_order_relaxed) != ~SeriesKey{0})
    cell.key.store(~SeriesKey{0}, std::memory_order_relaxed);
}

void restart_thread(ThreadState& thread) noexcept {
  thread.id = os_thread_id();
  pthread_getcpuclockid(pthread_self(), &thread.cpu_clock);
  anchor_clock(thread, thread.clock.get().source());
  forget_off_cpu_meter(thread);
  thread.sample_timer.reset();
  thread.reclaimer.forget_readers();
  thread.resets.set(0);
  thread.flags |= settings_changed;
  for (ForeignEnd& end : thread.foreign_ends) end.at = {};

  const Stamp now = thread.last_stamp;
  for (Node* node = thread.newest_node.get(); node != nullptr; node = node->older) node->clear();
  // Until the next record starts a sampler, the phase that is running is timed exactly.
  if (thread.has(sampled_clock)) {
    switch_sampling(thread, now);
    thread.flags |= slow_clock;
  } else {
    thread.top.get()->node.get()->self.start(now);
  }
  for (Frame* frame = thread.top.get(); frame != thread.bottom; --frame) {
    frame->start.store(now.bits, std::memory_order_relaxed);
    frame->wall_start.set(Stamp::at(process_state.started_ns));
    frame->resumed_ns.set(process_state.started_ns);
    frame->token.set(frame->token.get() & ~std::uint64_t{has_memory});
  }
  if (!thread.observers.empty()) log_in_spare_room(thread, LogEvent::restart, now);
  for (const Page& page : thread.pages) {
    for (SeriesCell& cell : std::span(page.load(std::memory_order_relaxed), cells_per_page)) restart_series(cell);
  }
}

void after_fork_in_child() noexcept {
  if (forking_thread == nullptr) return;
  const int error = errno;
  renew_locks();
  all_threads.abandon_all_but(static_cast<ThreadState*>(forking_thread));
  ++process_state.forks;
  process_state.pid = getpid();
  process_state.resets = 0;
  process_state.last_inherited_path = last_path_id();
  restart_trace();
  process_state.started_ns = wall_ns();
  process_state.started_unix_ns = unix_ns();
  all_threads.for_each(restart_thread);
  forget_problems();
  forget_sampler();
  restart_reports_in_child();
  forget_incident_thread();
  restart_profiling_in_child();
  forget_callback_calls();
  clear_slowest_thresholds();
  errno = error;
  obs_detail_this_thread = std::exchange(forking_thread, nullptr);
}

}  // namespace

void prepare_for_fork() noexcept {
  if (pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) != 0)
    record_problem(ProblemKind::out_of_memory);
}

bool run_apart_from_host(void (*job)() noexcept) noexcept {
  static void (*copys_job)() noexcept = nullptr;
  copys_job = job;
  forking_thread = std::exchange(obs_detail_this_thread, suppressed_thread);
  take_locks(0, std::chrono::milliseconds(100));
  const bool ended = run_in_process_copy([]() noexcept {
    renew_locks();
    obs_detail_this_thread = std::exchange(forking_thread, nullptr);
    copys_job();
  });
  after_fork_in_parent();
  return ended;
}

}  // namespace observatory::detail
