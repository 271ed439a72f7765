#include "record/threads.h"

#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "base/locks.h"
#include "collect/collector.h"
#include "record/process.h"
#include "record/thread_clock.h"
#include "record/transitions.h"
#include "record/unobserved.h"
#include "registry/problems.h"

namespace observatory::detail {
namespace {

constinit Immortal<ThreadState> unattached_state;
constinit Immortal<ThreadState> muted_state;

// A key's destructor runs after those of C++ thread-locals, so they can still record.
constinit pthread_key_t exit_key = 0;
constinit bool have_exit_key = false;
OBS_DETAIL_TLS bool has_exited_once = false;

void on_thread_exit(void* state) noexcept {
  // A value that was set too late in one thread's exit can pass to the next thread that gets its stack.
  if (state != &current_state()) return;
  ThreadState& thread = current_state();
  ready_thread();
  {
    const Unobserved unobserved;
    if (thread.top.get() != thread.bottom) note(Fault::open_at_thread_exit, thread.top.get()->name().text);
    close_above(thread, thread.bottom, take_stamp(thread));
    thread.exited.store(true, std::memory_order_release);
    retire_exited_threads();
  }
  has_exited_once = true;
  this_thread = &*unattached_state;
}

ThreadState* attach_thread() {
  auto thread = std::make_unique<ThreadState>();
  thread->open();
  thread->id = os_thread_id();
  thread->outlives_destructors = has_exited_once || !have_exit_key;
  pthread_getcpuclockid(pthread_self(), &thread->cpu_clock);
  std::array<char, 17> name{};
  prctl(PR_GET_NAME, name.data());
  thread->name.emplace(name.data());
  start_clock(*thread);
  {
    const std::lock_guard lock(locks->registry);
    all_threads->push_back(thread.get());
  }
  if (have_exit_key && pthread_setspecific(exit_key, thread.get()) != 0) note(Fault::out_of_memory);
  return thread.release();
}

void catch_up_with_settings(ThreadState& thread) noexcept {
  const std::uint64_t resets = process_state.resets;
  const std::uint64_t budget_changes = process_state.budget_changes;
  const bool was_reset = resets != thread.resets.get();
  if (was_reset || budget_changes != thread.budget_changes) {
    for (Node* node = thread.newest_node.get(); node != nullptr; node = node->older) {
      node->durations.review();
      if (!was_reset) continue;
      node->durations.forget_recent_max();
      if (NodeExtras* extras = node->extras.get()) {
        extras->recent_peaks.above_start.set(0);
        extras->recent_peaks.absolute.set(0);
      }
    }
    thread.resets.publish(resets);
    thread.budget_changes = budget_changes;
  }
  follow_clock_setting(thread);
}

}  // namespace

OBS_DETAIL_TLS ThreadCells* this_thread = &*unattached_state;
constinit ThreadCells* const muted_thread = &*muted_state;

void copy_threads(std::vector<ThreadState*>& threads) {
  const std::lock_guard lock(locks->registry);
  threads = *all_threads;
}

void prepare_threads() noexcept { have_exit_key = pthread_key_create(&exit_key, on_thread_exit) == 0; }

ThreadState* ready_thread_slowly() noexcept {
  if (Unobserved::active()) return nullptr;
  ThreadState* thread = &current_state();
  {
    const Unobserved unobserved;
    if (thread == &*unattached_state) {
      start_up();
      thread = unless_out_of_memory<ThreadState*>(nullptr, attach_thread);
      if (thread == nullptr) return nullptr;
    }
    // Cleared before it is acted on, so mail that arrives meanwhile is seen next time.
    const std::uint32_t mail = thread->flags.fetch_and(~std::uint32_t{any_mail});
    if ((mail & ended_elsewhere) != 0) close_foreign_ends(*thread);
    if ((mail & settings_changed) != 0) catch_up_with_settings(*thread);
  }
  this_thread = thread;
  return thread;
}

void announce_settings() noexcept {
  {
    const std::lock_guard lock(locks->registry);
    for (ThreadState* thread : *all_threads) thread->flags |= settings_changed;
  }
  ready_thread_if_any();
}

std::uint64_t os_thread_id() noexcept { return static_cast<std::uint64_t>(syscall(SYS_gettid)); }

}  // namespace observatory::detail
