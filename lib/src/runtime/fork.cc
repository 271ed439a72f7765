// The child neither allocates nor frees here: the host's allocator may not be ready, and the states of the threads
// that did not come along may be in the middle of a change.
#include "runtime/fork.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <utility>

#include "base/locks.h"
#include "platform/process_copy.h"
#include "platform/this_thread.h"
#include "platform/timed_lock.h"
#include "recorder/black_box.h"
#include "recorder/box/arena.h"
#include "recorder/feature.h"
#include "recorder/observers.h"
#include "recorder/process_state.h"
#include "recorder/registry/problems.h"
#include "recorder/stacks/function_names.h"
#include "recorder/suppress_recording.h"
#include "recorder/thread_clock.h"
#include "recorder/thread_list.h"
#include "recorder/threads.h"
#include "runtime/exit_report.h"
#include "runtime/profile_setting.h"

namespace observatory::detail {
namespace {

// The forking thread's own state while it holds the locks and has recording suppressed, else null.
OBS_DETAIL_TLS ThreadCells* forking_thread = nullptr;

// In the order they are taken. Each is null where the forking thread did not get it.
OBS_DETAIL_TLS decltype(locks->in_order()) held_locks{};

OBS_DETAIL_TLS box::ArenaCopy cells_for_child;

void copy_cells_for_child() noexcept {
  if (box::header == nullptr) return;
  const ThreadState* own = state_in_signal_handler();
  cells_for_child.take(std::as_bytes(std::span(own, own == nullptr ? 0 : 1)));
}

void take_locks(std::size_t first, std::chrono::milliseconds patience) noexcept {
  held_locks = locks->in_order();
  for (std::size_t i = 0; i < held_locks.size(); ++i) {
    if (i < first || !lock_within(*held_locks[i], patience)) held_locks[i] = nullptr;
  }
}

void before_fork() noexcept {
  // A signal handler that interrupted the library forks, as a crash reporter may. This thread may hold a lock.
  if (SuppressRecording::active()) return copy_cells_for_child();
  forking_thread = std::exchange(obs_detail_this_thread, suppressed_thread);
  // The host's own fork handler may have locked its allocator, in which the holder of one of our locks then waits
  // for good. Tables are whole wherever they allocate, since that can fail, so the fork goes ahead without that lock.
  take_locks(Locks::first_brief, std::chrono::seconds(1));
  copy_cells_for_child();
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
  cells_for_child.discard();
  if (forking_thread == nullptr) return;
  release_locks();
  obs_detail_this_thread = std::exchange(forking_thread, nullptr);
}

void restart_thread(ThreadState& thread) noexcept {
  thread.id = os_thread_id();
  thread.cpu_clock = own_cpu_clock();
  anchor_clock(thread, thread.clock.get().source());
  thread.notable_stretch = only_steps_back;
  thread.parts.for_each(&ThreadPart::clear);
  thread.reclaimer.forget_readers();
  thread.resets.set(0);
  thread.flags |= settings_changed;
  for (ForeignEnd& end : thread.foreign_ends) end.at = {};

  const Stamp now = thread.last_stamp.get();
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
}

void after_fork_in_child() noexcept {
  const int error = errno;
  const bool has_own_cells = cells_for_child.adopt();
  if (forking_thread == nullptr) return;
  renew_locks();
  // It would write to its parent's, so recording stays suppressed.
  if (!has_own_cells) return static_cast<void>(forking_thread = nullptr);
  all_threads.abandon_all_but(static_cast<ThreadState*>(forking_thread));
  ++process_state.forks;
  process_state.start_now();
  process_state.has_been_read = false;
  process_state.resets = 0;
  process_state.last_inherited_path = last_path_id();
  all_threads.for_each(restart_thread);
  forget_problems();
  forget_function_names();
  restart_reports_in_child();
  drop_profile_holds();
  for_each_feature(&Feature::restart_in_child);
  reopen_black_box_in_child();
  errno = error;
  obs_detail_this_thread = std::exchange(forking_thread, nullptr);
}

}  // namespace

void prepare_for_fork() noexcept {
  if (!call_at_fork(before_fork, after_fork_in_parent, after_fork_in_child)) record_problem(ProblemKind::out_of_memory);
}

bool run_apart_from_host(void (*job)() noexcept) noexcept {
  static void (*copys_job)() noexcept = nullptr;
  copys_job = job;
  forking_thread = std::exchange(obs_detail_this_thread, suppressed_thread);
  take_locks(0, std::chrono::milliseconds(500));
  copy_cells_for_child();
  // Without one of them, what it guards may be in the middle of a change.
  const bool has_all = std::ranges::count(held_locks, nullptr) == 0;
  const bool ended = has_all && run_in_process_copy([]() noexcept {
                       if (!cells_for_child.adopt()) return;
                       renew_locks();
                       // This thread may be in the middle of a record, so it is read like any other that is paused.
                       obs_detail_this_thread = unattached_thread;
                       copys_job();
                     });
  after_fork_in_parent();
  return ended;
}

}  // namespace observatory::detail
