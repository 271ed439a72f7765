#include "record/transitions.h"

#include <algorithm>

#include "base/locks.h"
#include "clock/wall_clock.h"
#include "record/hooks.h"
#include "record/memory.h"
#include "record/signal_handlers.h"
#include "record/suppress_recording.h"
#include "record/thread_clock.h"
#include "record/threads.h"
#include "registry/problems.h"

namespace observatory::detail {
namespace {

/// The node that `name` has under `parent`, if the thread has been there.
Node* find_node(ThreadState& thread, const Path& parent, Node& outer, const Name& name) noexcept {
  const Node* caller = &parent == outer.path   ? &outer
                       : &parent == &root_path ? &thread.root
                                               : thread.nodes.find(parent.id);
  return caller == nullptr ? nullptr : caller->children.find(name.id);
}

/// Either all hear of the call or none does.
bool tell_observers_of(ThreadState& thread, Name& name, Stamp now) noexcept {
  for (std::size_t told = 0; told < thread.observers.size(); ++told) {
    if (thread.observers[told]->enter(name, now)) continue;
    while (told > 0) thread.observers[--told]->drop(now);
    return false;
  }
  return true;
}

void finish_observer(ThreadState& thread, std::uint64_t duration_ns, Snapshot* result) noexcept {
  std::unique_ptr<CallObserver> observer(thread.observers.back());
  thread.observers.pop_back();
  thread.update_fast_limit();
  observer->finish(thread, duration_ns, result);
  if (observer->is_worth_keeping()) thread.observer_pool.give(std::move(observer));
}

}  // namespace

Token open_phase(ThreadState& thread, const Path* parent, Name& name) {
  Node& outer = *thread.top.get()->node.get();
  const bool detached = parent != nullptr && parent != outer.path;
  Node* node = find_node(thread, detached ? *parent : *outer.path, outer, name);
  if (node == nullptr || !thread.has_room_for_frames(1)) {
    if (!may_allocate_for(name.text)) return 0;
    node = &thread.child_of(detached ? thread.node_of(*parent) : outer, name);
    if (!thread.reserve_frames(1)) {
      node->untimed_calls.add(1);
      record_problem(ProblemKind::stack_limit, name.text);
      return 0;
    }
  }
  const Stamp now = take_stamp(thread);
  if (!tell_observers_of(thread, name, now)) return 0;
  if (!thread.observers.empty()) node->count(RecordKind::captured_call, thread.observers.size());
  const Token token = next_token(thread);
  const std::uint64_t marks = (detached ? +is_detached : 0) | (thread.observers.empty() ? 0 : +is_captured);
  begin_call(thread, thread.top.get(), outer, *node, token | marks, now, now, !thread.has(sampled_clock));
  if (thread.clock.get().source() == ThreadSource::cpu) thread.top.get()->set_wall_start(Stamp::at(wall_ns()));
  return token;
}

Token open_named(const Path* parent, std::string_view name, RecordKind kind) noexcept {
  ThreadState* thread = ready_thread_for(name);
  if (thread == nullptr) return 0;
  const SuppressRecording suppress;
  return unless_out_of_memory(Token{0}, [&] {
    Name* stored = try_intern_name(name);
    const Token token = stored == nullptr ? 0 : open_phase(*thread, parent, *stored);
    if (token != 0) thread->top.get()->node.get()->count(kind);
    return token;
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

void add_duration(ThreadState& thread, Node& node, std::uint64_t ns, bool suspended) noexcept {
  if (suspended) node.extras.get()->task_durations_ns.add(ns);
  if (node.durations.try_add(HalfNs::from_ns(ns), !suspended)) return;
  const std::uint64_t budget_ns = node.path->name->budget_ns.load(std::memory_order_relaxed);
  const bool added = !(node.durations.needs_bin(ns) && in_signal_handler()) &&
                     try_allocating([&] { node.durations.add(ns, !suspended, budget_ns, thread.reclaimer); });
  if (!added) node.untimed_calls.add(1);
  NodeExtras* extras = budget_ns != 0 && ns > budget_ns ? node.try_ensure_extras() : nullptr;
  if (extras != nullptr) extras->over_budget_calls.add(1);
}

void pop_frame(ThreadState& thread, Stamp now) noexcept {
  Frame& frame = *thread.top.get();
  Frame& below = *(&frame - 1);
  if (frame.has(is_resumed)) thread.live = frame.outer_bytes;
  if (frame.has(has_detail)) {
    const Frame* next = &below;
    while (next != thread.bottom && !next->has(has_detail)) --next;
    thread.innermost_detail = static_cast<std::size_t>(next - thread.bottom);
  }
  thread.top.publish(&below);
  if (!thread.has(sampled_clock)) switch_self_time(*frame.node.get(), *below.node.get(), now);
}

void close_top(ThreadState& thread, Stamp now, Snapshot* result) noexcept {
  Frame& frame = *thread.top.get();
  if (frame.has(is_placeholder)) {
    propagate_peak(frame, *(&frame - 1));
    return thread.top.publish(&frame - 1);
  }
  Node& node = *frame.node.get();
  const std::uint64_t ns = frame.open_ns(now);
  if (frame.has(has_memory)) finish_peaks(thread);
  for (CallObserver* observer : thread.observers) observer->leave(now, ns);
  if (frame.has(is_capture)) finish_observer(thread, ns, result);
  const bool timed = !frame.recurses() && !frame.has(is_untimed) && !thread.has(sampled_clock);
  const bool suspended = frame.has(was_suspended);
  pop_frame(thread, now);
  if (timed) return add_duration(thread, node, ns, suspended);
  node.untimed_calls.add(1);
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
    return close_through(*thread, *frame, take_stamp(*thread), result);
  }
  if (may_allocate_for("Phase::end()")) try_allocating([&] { runtime_hooks.end_on_owner_thread(token); });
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
    if (end.at) thread.last_stamp = thread.last_stamp.plus_ns(ns_between(thread.last_stamp, end.at));
    close_through(thread, *frame, thread.last_stamp, nullptr);
  }
}

void set_frame_detail(ThreadState& thread, Frame& frame, std::string_view clean_text) {
  if (frame.detail.get() == nullptr) {
    if (!may_allocate_for(frame.name().text)) return;
    frame.detail.publish(new SharedText);
  }
  frame.detail.get()->set(clean_text);
  frame.mark(has_detail);
  thread.innermost_detail = std::max(thread.innermost_detail, static_cast<std::size_t>(&frame - thread.bottom));
}

}  // namespace observatory::detail
