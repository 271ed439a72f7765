#include "recorder/threads.h"

#include <array>
#include <memory>

#include "platform/this_thread.h"
#include "recorder/black_box.h"
#include "recorder/hooks.h"
#include "recorder/process_state.h"
#include "recorder/registry/problems.h"
#include "recorder/signal_handlers.h"
#include "recorder/suppress_recording.h"
#include "recorder/thread_clock.h"
#include "recorder/thread_list.h"
#include "recorder/transitions.h"

namespace observatory::detail {
namespace {

constinit NoDestructor<ThreadState> unattached_state;
constinit NoDestructor<ThreadState> suppressed_state;

OBS_DETAIL_TLS bool has_exited_once = false;
// What `obs_detail_this_thread` is whenever recording is not suppressed, or null.
OBS_DETAIL_TLS ThreadState* attached_state = nullptr;

/// Whether a signal handler runs, or was left, in the middle of this thread's fast path.
bool is_interrupted() noexcept {
  return !current_state().has(cannot_record) && current_state().fast_limit.get() == nullptr;
}

void on_thread_exit(void* state) noexcept {
  // A value that was set too late in one thread's exit can pass to the next thread that gets its stack.
  if (state != &current_state()) return;
  ThreadState& thread = current_state();
  ready_thread();
  SuppressRecording suppress;
  suppress.then_use(&*unattached_state);
  has_exited_once = true;
  attached_state = nullptr;
  if (thread.top.get() != thread.bottom)
    record_problem(ProblemKind::open_at_thread_exit, thread.top.get()->name().text);
  {
    const Transition transition(thread);
    close_above(thread, thread.bottom, transition.now());
    // Its CPU clock ends with it, and a collection may read it after that.
    if (!thread.has(sampled_clock)) thread.root.self.stop(transition.now());
  }
  for_each_feature(&Feature::exit_thread, thread);
  // From the next line on, a collection may retire it too.
  const ThreadRef kept = share(thread);
  thread.exited.store(true, std::memory_order_release);  // Pairs with the acquire in has_exited().
  runtime_hooks.retire_thread(thread);
}

/// How long the calling thread has run before its first record. Of wall time, that is known only for the main thread.
std::uint64_t age_at_first_record_ns(const ThreadState& thread) noexcept {
  // After a snapshot, that time would land in a window which it is no part of.
  if (thread.attached_during_exit || process_state.has_been_read) return 0;
  if (effective_clock() == Clock::cpu) return static_cast<std::uint64_t>(read_cpu_ns(thread.cpu_clock).value_or(0));
  return thread.id == static_cast<std::uint64_t>(process_state.pid) ? process_age_ns() : 0;
}

ThreadState* attach_thread() {
  auto thread = std::make_unique<ThreadState>();
  thread->open();
  thread->id = os_thread_id();
  thread->attached_during_exit = !set_thread_exit_value(thread.get()) || has_exited_once;
  thread->cpu_clock = own_cpu_clock();
  thread->name = own_thread_name(*thread);
  start_clock(*thread, age_at_first_record_ns(*thread));
  note_thread(*thread);
  all_threads.add(*thread);
  return thread.release();
}

void catch_up_with_settings(ThreadState& thread) noexcept {
  runtime_hooks.settle_settings();
  const std::uint64_t resets = process_state.resets;
  const std::uint64_t budget_changes = process_state.budget_changes;
  const bool was_reset = resets != thread.resets.get();
  if (was_reset || budget_changes != thread.budget_changes) {
    for (Node* node = thread.newest_node.get(); node != nullptr; node = node->older) {
      node->durations.bypass_fast_path();
      if (!was_reset) continue;
      node->durations.forget_recent_max();
      node->parts.for_each(&NodePart::forget_recent_extremes);
    }
    thread.resets.publish(resets);
    thread.budget_changes = budget_changes;
  }
  follow_clock_setting(thread);
  for_each_feature(&Feature::follow_settings, thread);
  mark_black_box_recording();
  runtime_hooks.start_reports();
}

}  // namespace

constinit ThreadCells* const suppressed_thread = &*suppressed_state;
constinit ThreadCells* const unattached_thread = &*unattached_state;

void prepare_threads() noexcept { call_at_thread_exit(on_thread_exit); }

const ThreadState* state_in_signal_handler() noexcept { return static_cast<const ThreadState*>(thread_exit_value()); }

ThreadState* ready_thread_slowly() noexcept {
  if (SuppressRecording::active() || is_interrupted()) return nullptr;
  ThreadState* thread = &current_state();
  SuppressRecording suppress;
  const bool attached = thread != &*unattached_state;
  // Read once, so that a signal handler acts on no request that it has not tested.
  std::uint32_t requests = thread->flags & pending_requests;
  // These may allocate or lock, so a signal handler leaves them for later.
  if ((!attached || (requests & (settings_changed | ended_elsewhere)) != 0) && in_signal_handler()) {
    if (attached) for_each_feature(&Feature::notice_request, *thread);
    return attached ? thread : nullptr;
  }
  if (!attached) {
    runtime_hooks.start_up();
    thread = unless_out_of_memory<ThreadState*>(nullptr, attach_thread);
    if (thread == nullptr) return nullptr;
    suppress.then_use(attached_state = thread);
    requests = thread->flags & pending_requests;
  }
  // Cleared before it is acted on, so a request that arrives meanwhile is seen next time.
  thread->flags &= ~requests;
  for_each_feature(&Feature::notice_request, *thread);
  if ((requests & ended_elsewhere) != 0) close_foreign_ends(*thread);
  if ((requests & settings_changed) != 0) catch_up_with_settings(*thread);
  if ((requests & check_in) != 0) choose_fast_clock(*thread);
  return thread;
}

void count_dropped_record(std::string_view what) noexcept {
  if (is_interrupted() || probably_in_signal_handler()) record_problem(ProblemKind::signal_handler, what);
}

void finish_interrupted_record() noexcept {
  if (attached_state == nullptr || !(is_interrupted() || SuppressRecording::active())) return;
  ThreadState& thread = *attached_state;
  SuppressRecording suppress;
  suppress.then_use(&thread);
  // The log may hold half of a transition, so the open captures go on as plain phases.
  thread.observers.abandon_open();
  for (Frame* frame = thread.top.get(); frame != thread.bottom; --frame) {
    frame->token.set(frame->token.get() & ~std::uint64_t{is_capture});
  }
  for (Node* node = thread.newest_node.get(); node != nullptr; node = node->older) {
    if (node->self.read().running()) node->self.stop(thread.last_stamp.get());
  }
  if (!thread.has(sampled_clock)) thread.top.get()->node.get()->self.start(thread.last_stamp.get());
  thread.in_transition.set(false);
  thread.fast_limit.set(thread.stop_log());
}

void request_from_all_threads(ThreadFlag request) noexcept {
  all_threads.for_each([&](ThreadState& thread) { thread.flags |= request; });
  ready_thread_if_any();
}

CleanText own_thread_name(const ThreadState& thread) noexcept {
  return thread.named_by_host ? *thread.name : os_thread_name();
}

}  // namespace observatory::detail

constinit std::uint8_t obs_detail_mode = obs_detail_switched_on;
OBS_DETAIL_TLS obs_detail_state* obs_detail_this_thread = &*observatory::detail::unattached_state;
