#include "record/threads.h"

#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "record/hooks.h"
#include "record/process_state.h"
#include "record/suppress_recording.h"
#include "record/thread_clock.h"
#include "record/thread_list.h"
#include "record/transitions.h"
#include "registry/problems.h"

namespace observatory::detail {
namespace {

constinit NoDestructor<ThreadState> unattached_state;
constinit NoDestructor<ThreadState> suppressed_state;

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
    const SuppressRecording suppress;
    if (thread.top.get() != thread.bottom)
      record_problem(ProblemKind::open_at_thread_exit, thread.top.get()->name().text);
    close_above(thread, thread.bottom, take_stamp(thread));
    // From the next line on, a collection may retire it too.
    const ThreadRef kept = share(thread);
    thread.exited.store(true, std::memory_order_release);
    runtime_hooks.retire_thread(thread);
  }
  has_exited_once = true;
  this_thread = &*unattached_state;
}

ThreadState* attach_thread() {
  auto thread = std::make_unique<ThreadState>();
  thread->open();
  thread->id = os_thread_id();
  thread->attached_during_exit = has_exited_once || !have_exit_key;
  pthread_getcpuclockid(pthread_self(), &thread->cpu_clock);
  std::array<char, 17> name{};
  prctl(PR_GET_NAME, name.data());
  thread->name.emplace(name.data());
  start_clock(*thread);
  all_threads.add(*thread);
  if (have_exit_key && pthread_setspecific(exit_key, thread.get()) != 0) record_problem(ProblemKind::out_of_memory);
  return thread.release();
}

void catch_up_with_settings(ThreadState& thread) noexcept {
  const std::uint64_t resets = process_state.resets;
  const std::uint64_t budget_changes = process_state.budget_changes;
  const bool was_reset = resets != thread.resets.get();
  if (was_reset || budget_changes != thread.budget_changes) {
    for (Node* node = thread.newest_node.get(); node != nullptr; node = node->older) {
      node->durations.bypass_fast_path();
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

constinit std::atomic<std::uint8_t> mode{switched_on};
OBS_DETAIL_TLS ThreadCells* this_thread = &*unattached_state;
constinit ThreadCells* const suppressed_thread = &*suppressed_state;

void prepare_threads() noexcept { have_exit_key = pthread_key_create(&exit_key, on_thread_exit) == 0; }

ThreadState* ready_thread_slowly() noexcept {
  if (SuppressRecording::active()) return nullptr;
  ThreadState* thread = &current_state();
  {
    const SuppressRecording suppress;
    if (thread == &*unattached_state) {
      runtime_hooks.start_up();
      thread = unless_out_of_memory<ThreadState*>(nullptr, attach_thread);
      if (thread == nullptr) return nullptr;
    }
    // Cleared before it is acted on, so a request that arrives meanwhile is seen next time.
    const std::uint32_t requests = thread->flags.fetch_and(~std::uint32_t{pending_requests});
    if ((requests & ended_elsewhere) != 0) close_foreign_ends(*thread);
    if ((requests & settings_changed) != 0) catch_up_with_settings(*thread);
    if ((requests & clock_moved) != 0) choose_fast_clock(*thread);
  }
  this_thread = thread;
  return thread;
}

void request_from_all_threads(ThreadFlag request) noexcept {
  all_threads.for_each([&](ThreadState& thread) { thread.flags |= request; });
  ready_thread_if_any();
}

std::uint64_t os_thread_id() noexcept { return static_cast<std::uint64_t>(syscall(SYS_gettid)); }

}  // namespace observatory::detail
