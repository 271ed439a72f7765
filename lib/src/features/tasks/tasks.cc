// Moves a Task's frames off one thread's stack and onto another's.
#include <observatory/task.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "features/tasks/lone_task.h"
#include "features/tasks/task_steps.h"
#include "recorder/box/notes.h"
#include "recorder/observers.h"
#include "recorder/process_state.h"
#include "recorder/stray_ends.h"
#include "recorder/suppress_recording.h"
#include "recorder/thread_clock.h"
#include "recorder/threads.h"
#include "recorder/transitions.h"

namespace observatory::detail {
namespace {

// Only its address is used. It is what a task that is not recorded leaves when no phase is open inside it.
alignas(SuspendedTask) constinit char nothing_marker = 0;
SuspendedTask* nothing_suspended() noexcept { return reinterpret_cast<SuspendedTask*>(&nothing_marker); }

/// Adds the frame's detail to the task's, and gives its mark. The first call takes along the one that it started under.
std::uint64_t save_detail(const ThreadState& thread, const Frame* frame, bool first, SuspendedTask& task) {
  while (first && frame != thread.bottom && !frame->has(has_detail)) --frame;
  SharedText::Buffer buffer;
  task.details += frame->own_detail(buffer);
  return frame->token.get() & has_detail;
}

/// Does all of suspending that can fail, and changes nothing that a snapshot shows.
[[gnu::always_inline]] inline void save_frames(const ThreadState& thread, std::span<const Frame> frames, Stamp now,
                                               SuspendedTask& task) {
  if (task.frames.size() != frames.size()) task.frames.resize(frames.size());
  task.details.clear();
  task.first_call = 0;
  while (task.first_call < frames.size() && frames[task.first_call].has(is_placeholder)) ++task.first_call;
  std::size_t captures = 0;
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const Frame& frame = frames[i];
    SavedFrame& saved = task.frames[i];
    Node& node = *frame.node.get();
    node.parts.ensure<TaskCells>();
    if (!node.path->is_detached) node.path->is_detached = true;
    const Token token = frame.token.get();
    saved.token = token | (frame.started() ? 0 : +is_untimed);
    saved.path = node.path;
    saved.recurses = i != task.first_call && frame.recurses();
    saved.open_ns = frame.open_ns(now);
    saved.wall_start =
        (token & has_wall_start) != 0 ? frame.wall_start.get() : Stamp::at(task.suspended_ns).minus_ns(saved.open_ns);
    saved.origin = frame.origin.get();
    saved.outer_bytes = frame.outer_bytes.get();
    if ((token & has_memory) != 0) {
      saved.start_bytes = frame.start_bytes.get();
      saved.peak_bytes = frame.peak_bytes.get();
      saved.peak_resets = frame.peak_resets.get();
    }
    if (thread.innermost_detail != nullptr) saved.token |= save_detail(thread, &frame, i == task.first_call, task);
    saved.details_end = task.details.size();
    captures += (token & is_capture) != 0 ? 1 : 0;
  }
  if (captures != task.observers.size()) task.observers.resize(captures);
}

void detach_frames(ThreadState& thread, Stamp now, SuspendedTask& task) noexcept {
  for (std::size_t i = task.observers.size(); i-- > 0;) {
    thread.observers.back()->suspend(thread, now);
    task.observers[i] = pop_observer(thread);
  }
  for (std::size_t i = task.frames.size(); i-- > 0;) {
    Frame& frame = *thread.top.get();
    if (i >= task.first_call && frame.has(has_memory)) thread.live = frame.start_bytes.get();
    if (frame.has(is_placeholder)) {
      close_top(thread, now);
      continue;
    }
    Node& node = *frame.node.get();
    propagate_peak(frame, *(&frame - 1));
    if (!thread.observers.empty()) {
      log_event(thread, LogEvent::drop, now, frame.own_detail());
      note_logged_detail(thread, frame.own_detail());
    }
    end_turn(thread, now, turn_ns(frame, task.suspended_ns, task.frames[i].open_ns));
    pop_frame(thread, now);
    const SavedFrame& saved = task.frames[i];
    node.parts.find<TaskCells>()->add_suspension(saved.token,
                                                 saved.recurses ? std::nullopt : std::optional(task.suspended_ns));
  }
}

/// Does all of resuming that can fail, and says whether the stack has room.
bool make_room(ThreadState& thread, SuspendedTask& task) {
  // An empty detail of its own keeps the task from taking that of the phases it comes back on top of.
  if (thread.innermost_detail != nullptr && task.first_call < task.frames.size()) {
    task.frames[task.first_call].token |= has_detail;
  }
  if (!thread.reserve_frames(task.frames.size())) {
    record_problem(ProblemKind::stack_limit, task.frames[0].path->name->text);
    return false;
  }
  if (!task.observers.empty()) reserve_observers(thread, task.observers.size());
  thread.parts.ensure<TaskThread>();
  Frame* frame = thread.top.get();
  for (SavedFrame& saved : task.frames) {
    ++frame;
    if (!saved.is_call()) continue;
    saved.node = &thread.node_of(*saved.path);
    saved.node->parts.ensure<TaskCells>();
    if ((saved.token & has_detail) != 0 && frame->detail.get() == nullptr) frame->detail.publish(new SharedText);
  }
  return true;
}

/// A task that was suspended at a fork() has nothing recorded in the child.
void forget_parent_process(SuspendedTask& task, std::int64_t now_ns) noexcept {
  task.suspended_ns = now_ns;
  for (SavedFrame& saved : task.frames) {
    saved.open_ns = 0;
    saved.wall_start = Stamp::at(now_ns);
    saved.token &= ~std::uint64_t{has_memory};
  }
  for (const auto& observer : task.observers) observer->restart(Stamp::at(0));
}

void restore_frames(ThreadState& thread, SuspendedTask& task) {
  const Resuming resuming(*thread.parts.find<TaskThread>());
  const Transition transition(thread);
  const Stamp now = transition.now();
  const std::int64_t now_ns = wall_ns_of(thread, now);
  const bool same_process = task.forks == process_state.forks;
  if (!same_process) forget_parent_process(task, now_ns);
  const std::int64_t wait_ns = std::max<std::int64_t>(now_ns - task.suspended_ns, 0);
  for (std::size_t i = 0; i < task.frames.size(); ++i) {
    const SavedFrame& saved = task.frames[i];
    if (!saved.is_call()) {
      open_placeholder(thread, saved.token / token_step * token_step);
      if (i > task.first_call) restore_peaks(*thread.top.get(), saved);
      continue;
    }
    const Stamp start = now.minus_ns(saved.open_ns + static_cast<std::uint64_t>(wait_ns));
    Frame& frame = restore_frame(thread, saved, i == task.first_call, start, now, now_ns, !thread.has(sampled_clock));
    if ((saved.token & has_detail) != 0) set_frame_detail(thread, frame, task.detail_of(i));
    if (!thread.observers.empty()) {
      log_event(thread, saved.node, now);
      log_event(thread, LogEvent::wait, wait_ns);
    }
    TaskCells& cells = *saved.node->parts.find<TaskCells>();
    if (!same_process) cells.first_suspensions.add(1);
    if (same_process && !saved.recurses) cells.resumed_ns.add(task.suspended_ns + wait_ns);
  }
  for (auto& observer : task.observers) {
    observer->resume(now, static_cast<std::uint64_t>(wait_ns));
    push_observer(thread, std::move(observer));
  }
  task.observers.clear();
  if (task.first_call < task.frames.size()) thread.live = task.live;
}

/// Closes the task's phases that were ended while it was suspended.
void close_stray_ends(ThreadState& thread, const SuspendedTask& task) noexcept {
  if (task.stray_ends == stray_ends.count()) return;
  const Frame* first = thread.top.get() - (task.frames.size() - 1);
  for (const Frame* frame = thread.top.get(); frame != first; --frame) {
    if (stray_ends.has(frame->bare_token())) close_through(thread, *frame, thread.last_stamp.get(), nullptr);
  }
}

[[gnu::noinline]] SuspendedTask* suspend_slowly(Token token) noexcept {
  ThreadState* thread = ready_thread();
  if (thread == nullptr) return nullptr;
  const SuppressRecording suppress;
  const Frame* first = thread->find_frame(token);
  if (first == nullptr) {
    record_problem(ProblemKind::suspended_on_other_thread, thread->top.get()->name().text);
    return nullptr;
  }
  if (first == thread->top.get() && first->has(is_placeholder)) {
    close_top(*thread, {});
    return nothing_suspended();
  }
  return unless_out_of_memory<SuspendedTask*>(nullptr, [&] {
    use_feature(FeatureId::tasks, tasks_feature());
    static constinit std::atomic<bool> has_layout{false};
    box::write_layout(has_layout, {{"node.task", OBS_OFFSET(Node, parts) + offset_of_part<TaskCells>},
                                   {"task.durations", OBS_OFFSET(TaskCells, durations_ns)}});
    std::unique_ptr<SuspendedTask> task = thread->parts.ensure<TaskThread>().pool.take<SuspendedTask>();
    const Transition transition(*thread);
    const Stamp now = transition.now();
    begin_suspension(*thread, wall_ns_of(*thread, now), *task);
    save_frames(*thread, {first, static_cast<std::size_t>(thread->top.get() - first) + 1}, now, *task);
    detach_frames(*thread, now, *task);
    return task.release();
  });
}

[[gnu::noinline]] void resume_slowly(Token token, SuspendedTask* task) noexcept {
  ThreadState* thread = ready_thread();
  const SuppressRecording suppress;
  if (task == nothing_suspended()) {
    if (thread != nullptr) try_allocating([&] { open_placeholder(*thread, token); });
    return;
  }
  std::unique_ptr<SuspendedTask> owned(task);
  if (thread == nullptr || !unless_out_of_memory(false, [&] { return make_room(*thread, *task); })) {
    for (const SavedFrame& saved : task->frames) {
      if (saved.is_call()) saved.path->wait_lost = true;
    }
    return;
  }
  restore_frames(*thread, *task);
  close_stray_ends(*thread, *task);
  thread->parts.find<TaskThread>()->pool.give(std::move(owned));
}

}  // namespace

Token enter_task(const Origin* origin, std::string_view name) noexcept {
  if (recording()) return opened_from(__builtin_return_address(0), open_named(origin, name));
  // Recording may be switched on while it runs, and suspend() must then know which phases are inside it.
  ThreadState* thread = ready_thread();
  if (thread == nullptr) return 0;
  const SuppressRecording suppress;
  return unless_out_of_memory(Token{0}, [&] { return open_placeholder(*thread, 0); });
}

[[gnu::hot]] SuspendedTask* suspend(Token token) noexcept {
  SuspendedTask* task = try_suspend_lone_task(current_state(), token);
  return task != nullptr ? task : suspend_slowly(token);
}

[[gnu::hot]] void resume(Token token, SuspendedTask* task) noexcept {
  if (task == nothing_suspended() || !try_resume_lone_task(current_state(), *task)) resume_slowly(token, task);
}

}  // namespace observatory::detail
