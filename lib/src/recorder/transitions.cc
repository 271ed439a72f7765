#include "recorder/transitions.h"

#include <memory>
#include <mutex>

#include "base/locks.h"
#include "recorder/clock/wall_clock.h"
#include "recorder/foreign_ends.h"
#include "recorder/frame_peaks.h"
#include "recorder/observers.h"
#include "recorder/registry/problems.h"
#include "recorder/signal_handlers.h"
#include "recorder/suppress_recording.h"
#include "recorder/thread_clock.h"
#include "recorder/threads.h"

namespace observatory::detail {
namespace {

void log_leave(ThreadState& thread, Stamp now, std::uint64_t ns, bool over_budget) noexcept {
  const SharedText* detail = thread.top.get()->own_detail();
  log_event(thread, over_budget ? LogEvent::leave_over_budget : LogEvent::leave, now, ns, detail);
  note_logged_detail(thread, detail);
}

void finish_observer(ThreadState& thread, Stamp now, std::uint64_t duration_ns, Snapshot* result) noexcept {
  const bool worth_keeping = thread.observers.back()->finish(thread, now, duration_ns, result);
  std::unique_ptr<CallObserver> observer = pop_observer(thread);
  if (worth_keeping && thread.observers.wants_spare()) thread.observers.add_spare(std::move(observer));
}

/// Calls that were `suspended` overlap, so their sum soon passes 64 bits and is kept apart.
void add_duration(ThreadState& thread, Node& node, std::uint64_t ns, std::uint64_t budget_ns, bool suspended) noexcept {
  if (node.durations.try_add_usual(ns, !suspended)) return;
  const bool added = !(node.durations.needs_bin(ns) && in_signal_handler()) &&
                     try_allocating([&] { node.durations.add(ns, !suspended, budget_ns, thread.reclaimer); });
  if (!added) node.untimed_calls.add(1);
}

}  // namespace

Token open_phase(ThreadState& thread, const Origin* origin, Name& name) {
  Node& outer = *thread.top.get()->node.get();
  const bool detached = origin != nullptr && origin->path != outer.path->id;
  const Path& parent = detached ? path_by_id(origin->path) : *outer.path;
  const Node* caller = &parent == outer.path ? &outer : thread.find_node(parent.id);
  Node* node = caller == nullptr ? nullptr : caller->children.find(name.id);
  if (node == nullptr || !thread.has_room_for_frames(1)) {
    if (!may_allocate_for(name.text)) return 0;
    node = &thread.child_of(detached ? thread.node_of(parent) : outer, name);
    if (!thread.reserve_frames(1)) {
      node->untimed_calls.add(1);
      record_problem(ProblemKind::stack_limit, name.text);
      return 0;
    }
  }
  const bool captured = !thread.observers.empty();
  // Ahead of the stamp, so that the time for it goes to the phase that filled the log.
  if (captured && !thread.log.has_room() && !flush_log(thread)) return 0;
  if (detached) node->path->is_detached.store(true, std::memory_order_relaxed);
  const Transition transition(thread);
  const Stamp now = transition.now();
  if (captured) log_enter(thread, *node, now);
  const Token token = next_token(thread);
  const std::uint64_t marks = (detached ? +is_detached : 0) | (captured ? +is_captured : 0);
  begin_call(thread, thread.top.get(), outer, *node, token | marks, now, now, !thread.has(sampled_clock));
  if (origin != nullptr && origin->call != 0) thread.top.get()->set_origin(origin->call);
  if (thread.clock.get().source() == ThreadSource::cpu) thread.top.get()->set_wall_start(Stamp::at(wall_ns()));
  return token;
}

Token open_named(const Origin* origin, std::string_view name) noexcept {
  ThreadState* thread = ready_thread_for(name);
  if (thread == nullptr) return 0;
  const SuppressRecording suppress;
  return unless_out_of_memory(Token{0}, [&] {
    Name* stored = try_intern_name(name);
    return stored == nullptr ? 0 : open_phase(*thread, origin, *stored);
  });
}

Token open_placeholder(ThreadState& thread, Token token) {
  if (!thread.has_room_for_frames(1) && !(may_allocate_for("Task") && thread.reserve_frames(1))) return 0;
  if (token == 0) token = next_token(thread);
  Frame* top = thread.top.get();
  push_frame(thread, top, token | is_placeholder, top->node.get(), 0);
  return token;
}

Name* try_intern_name(std::string_view text) {
  if (Name* known = find_name(text)) return known;
  // One that is stored in another spelling is found without allocating.
  if (Name* known = find_name(CleanText::name(text).view())) return known;
  if (text == overflow_text || names_are_full()) return &intern_name(text);
  return may_allocate_for(text) ? &intern_name(text) : nullptr;
}

void close_top(ThreadState& thread, Stamp now, Snapshot* result) noexcept {
  Frame& frame = *thread.top.get();
  if (frame.has(is_placeholder)) {
    propagate_peak(frame, *(&frame - 1));
    return thread.top.publish(&frame - 1);
  }
  Node& node = *frame.node.get();
  const std::uint64_t ns = frame.open_ns(now);
  const std::uint64_t budget_ns = frame.name().budget_ns.load(std::memory_order_relaxed);
  const bool over_budget = budget_ns != 0 && ns > budget_ns;
  if (frame.has(feature_marks)) for_each_feature(&Feature::end_marked_call, thread, ns);
  if (!thread.observers.empty()) log_leave(thread, now, ns, over_budget);
  if (frame.has(is_capture)) finish_observer(thread, now, ns, result);
  // Before it leaves the stack, so that a reader finds it in one or the other.
  end_turn(thread, now, ns);
  const bool timed = is_timed(thread);
  if (timed && over_budget) for_each_feature(&Feature::end_overrun, thread, now, budget_ns);
  const bool suspended = frame.has(was_suspended);
  pop_frame(thread, now);
  if (!timed) return node.untimed_calls.add(1);
  add_duration(thread, node, ns, budget_ns, suspended);
  if (over_budget) node.over_budget_calls.add(1);
}

void close_above(ThreadState& thread, const Frame* kept, Stamp now) noexcept {
  while (thread.top.get() != kept) close_top(thread, now);
}

void close_through(ThreadState& thread, const Frame& frame, Stamp now, Snapshot* result) noexcept {
  if (&frame != thread.top.get())
    record_problem(ProblemKind::ended_out_of_order, frame.name().text, (&frame + 1)->name().text);
  close_above(thread, &frame, now);
  close_top(thread, now, result);
}

void end_phase(Token token, Snapshot* result) noexcept {
  if (SuppressRecording::active()) return;
  ThreadState* thread = ready_thread_if_any();
  const SuppressRecording suppress;
  if (const Frame* frame = thread == nullptr ? nullptr : thread->find_frame(token)) {
    return close_through(*thread, *frame, Transition(*thread).now(), result);
  }
  if (may_allocate_for("Phase::end()")) try_allocating([&] { end_on_owner_thread(token); });
}

void close_foreign_ends(ThreadState& thread) noexcept {
  // The list stays until all are closed, so that a snapshot never takes one for a running phase.
  for (std::size_t next = 0;; ++next) {
    std::unique_lock lock(locks->registry);
    if (next == thread.foreign_ends.size()) return thread.foreign_ends.clear();
    const ForeignEnd end = thread.foreign_ends[next];
    lock.unlock();
    const Frame* frame = thread.find_frame(end.token);
    if (frame == nullptr) continue;
    if (end.at) thread.set_last_stamp(thread.last_stamp.get().plus_ns(ns_between(thread.last_stamp.get(), end.at)));
    close_through(thread, *frame, thread.last_stamp.get(), nullptr);
  }
}

void set_frame_detail(ThreadState& thread, Frame& frame, std::string_view text) {
  if (frame.detail.get() == nullptr) {
    if (!may_allocate_for(frame.name().text)) return;
    frame.detail.publish(new SharedText);
  }
  if (thread.log.refers_to_details && !flush_log(thread)) return;
  frame.detail.get()->set(text);
  frame.mark(has_detail);
  if (thread.innermost_detail == nullptr || thread.innermost_detail < &frame) thread.innermost_detail = &frame;
}

}  // namespace observatory::detail
