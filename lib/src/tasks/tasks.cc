// Moves a Task's frames off one thread's stack and onto another's.
#include <observatory/task.h>

#include <algorithm>
#include <span>

#include "clock/wall_clock.h"
#include "record/memory.h"
#include "record/process_state.h"
#include "record/stray_ends.h"
#include "record/suppress_recording.h"
#include "record/thread_clock.h"
#include "record/threads.h"
#include "record/transitions.h"
#include "tasks/suspended_task.h"

namespace observatory::detail {
namespace {

/// Does all of suspending that can fail, and changes nothing that a snapshot shows.
void save_frames(const ThreadState& thread, std::span<const Frame> frames, Stamp now, SuspendedTask& task) {
  task.frames.clear();
  task.details.clear();
  std::size_t captures = 0;
  for (const Frame& frame : frames) {
    frame.node.get()->ensure_extras();
    SharedText::Buffer buffer;
    // The task takes along the detail that it started under.
    const Frame* described = &frame;
    if (&frame == frames.data() && thread.innermost_detail != 0) {
      while (described != thread.bottom && !described->has(has_detail)) --described;
    }
    const std::string_view detail = described->has(has_detail) ? described->detail.get()->read(buffer) : "";
    task.details += detail;
    const Token token = frame.token.get() | (described->token.get() & has_detail) | (frame.started() ? 0 : +is_untimed);
    task.frames.push_back({token, frame.node.get()->path, &frame != frames.data() && frame.recurses(),
                           frame.open_ns(now), frame.start_bytes.get(), frame.peak_bytes.get(), frame.peak_resets.get(),
                           frame.outer_bytes, detail.size()});
    captures += frame.has(is_capture) ? 1 : 0;
  }
  task.observers.resize(captures);
}

void detach_frames(ThreadState& thread, Stamp now, SuspendedTask& task) noexcept {
  task.live_bytes = thread.live_bytes;
  for (std::size_t i = task.observers.size(); i-- > 0;) {
    task.observers[i].reset(thread.observers.back());
    task.observers[i]->suspend(now);
    thread.observers.pop_back();
  }
  thread.update_fast_limit();
  for (std::size_t i = task.frames.size(); i-- > 0;) {
    Frame& frame = *thread.top.get();
    NodeExtras& extras = *frame.node.get()->extras.get();
    propagate_peak(frame, *(&frame - 1));
    if (frame.has(has_memory)) thread.live_bytes = frame.start_bytes.get();
    for (CallObserver* observer : thread.observers) observer->drop(now);
    pop_frame(thread, now);
    extras.suspensions.add(task.frames[i].recurses ? std::nullopt : std::optional(task.suspended_ns));
  }
}

/// Does all of resuming that can fail, and says whether the stack has room.
bool make_room(ThreadState& thread, SuspendedTask& task) {
  // An empty detail of its own keeps the task from taking that of the phases it comes back on top of.
  if (thread.innermost_detail != 0) task.frames[0].token |= has_detail;
  if (!thread.reserve_frames(task.frames.size())) {
    record_problem(ProblemKind::stack_limit, task.frames[0].path->name->text);
    return false;
  }
  if (!task.observers.empty()) thread.observers.reserve(thread.observers.size() + task.observers.size());
  Frame* frame = thread.top.get();
  for (const SavedFrame& saved : task.frames) {
    thread.node_of(*saved.path).ensure_extras();
    ++frame;
    if (frame->detail.get() == nullptr && (saved.token & has_detail) != 0) frame->detail.publish(new SharedText);
  }
  return true;
}

/// A task that was suspended at a fork() has nothing recorded in the child.
void forget_parent_process(SuspendedTask& task, std::int64_t now_ns) noexcept {
  task.suspended_ns = now_ns;
  for (SavedFrame& saved : task.frames) {
    saved.open_ns = 0;
    saved.token &= ~std::uint64_t{has_memory};
  }
  for (const auto& observer : task.observers) observer->restart(Stamp::at(0));
}

void restore_frame(ThreadState& thread, const SavedFrame& saved, Token token, Stamp start, Stamp now) noexcept {
  Node& outer = *thread.top.get()->node.get();
  Node& node = *thread.nodes.find(saved.path->id);
  Frame& frame = *(thread.top.get() + 1);
  // The memory cells and the detail are marked only once they are written.
  begin_call(thread, thread.top.get(), outer, node, token & ~std::uint64_t{has_memory | has_detail}, start, now,
             !thread.has(sampled_clock));
  frame.start_bytes.publish(saved.start_bytes);
  frame.peak_bytes.publish(saved.peak_bytes);
  frame.peak_resets.publish(saved.peak_resets);
  frame.mark(token & has_memory);
}

void restore_frames(ThreadState& thread, SuspendedTask& task) {
  const std::int64_t now_ns = wall_ns();
  const Stamp now = take_stamp(thread);
  const bool same_process = task.forks == process_state.forks;
  if (!same_process) forget_parent_process(task, now_ns);
  const std::int64_t wait_ns = std::max<std::int64_t>(now_ns - task.suspended_ns, 0);
  std::string_view details = task.details;
  for (const SavedFrame& saved : task.frames) {
    const bool first = &saved == task.frames.data();
    // Every frame leaves the slow way, since a Capture that it did not start in may now be around it.
    const Token token = saved.token | is_captured | (first ? +is_resumed : 0);
    restore_frame(thread, saved, token, now.minus_ns(saved.open_ns + static_cast<std::uint64_t>(wait_ns)), now);
    Frame& frame = *thread.top.get();
    frame.outer_bytes = first ? thread.live_bytes : saved.outer_bytes;
    if ((token & has_detail) != 0) set_frame_detail(thread, frame, details.substr(0, saved.detail_size));
    details.remove_prefix(saved.detail_size);
    for (CallObserver* observer : thread.observers) {
      observer->enter(frame.name(), now);
      observer->add_wait(static_cast<std::uint64_t>(wait_ns));
    }
    if (!same_process) continue;
    WaitCell& resumptions = frame.node.get()->extras.get()->resumptions;
    resumptions.add(saved.recurses ? std::nullopt : std::optional(task.suspended_ns + wait_ns));
  }
  for (auto& observer : task.observers) {
    observer->resume(now, static_cast<std::uint64_t>(wait_ns));
    thread.observers.push_back(observer.release());
  }
  task.observers.clear();
  thread.update_fast_limit();
  thread.live_bytes = task.live_bytes;
}

/// Closes the task's phases that were ended while it was suspended.
void close_stray_ends(ThreadState& thread, const SuspendedTask& task) noexcept {
  if (task.stray_ends == stray_ends.count()) return;
  const Frame* first = thread.top.get() - (task.frames.size() - 1);
  for (const Frame* frame = thread.top.get(); frame != first; --frame) {
    if (stray_ends.has(frame->bare_token())) close_through(thread, *frame, thread.last_stamp, nullptr);
  }
}

}  // namespace

SuspendedTask* suspend(Token token) noexcept {
  ThreadState* thread = ready_thread();
  if (thread == nullptr) return nullptr;
  const SuppressRecording suppress;
  const Frame* first = thread->find_frame(token);
  if (first == nullptr) {
    record_problem(ProblemKind::suspended_on_other_thread, thread->top.get()->name().text);
    return nullptr;
  }
  return unless_out_of_memory<SuspendedTask*>(nullptr, [&] {
    std::unique_ptr<SuspendedTask> task = thread->task_pool.take<SuspendedTask>();
    const Stamp now = take_stamp(*thread);
    task->suspended_ns = wall_ns();
    task->forks = process_state.forks;
    task->stray_ends = stray_ends.count();
    if (!process_state.has_tasks) process_state.has_tasks = true;
    save_frames(*thread, {first, static_cast<std::size_t>(thread->top.get() - first) + 1}, now, *task);
    detach_frames(*thread, now, *task);
    return task.release();
  });
}

void resume(SuspendedTask* task) noexcept {
  ThreadState* thread = ready_thread();
  const SuppressRecording suppress;
  std::unique_ptr<SuspendedTask> owned(task);
  if (thread == nullptr || !unless_out_of_memory(false, [&] { return make_room(*thread, *task); })) {
    for (const SavedFrame& saved : task->frames) saved.path->wait_lost = true;
    return;
  }
  restore_frames(*thread, *task);
  close_stray_ends(*thread, *task);
  thread->task_pool.give(std::move(owned));
}

}  // namespace observatory::detail
