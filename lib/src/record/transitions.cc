#include "record/transitions.h"

#include <algorithm>

#include "base/locks.h"
#include "record/hooks.h"
#include "record/memory.h"
#include "record/suppress_recording.h"
#include "record/thread_clock.h"
#include "record/threads.h"
#include "registry/problems.h"

namespace observatory::detail {
namespace {

void finish_observer(ThreadState& thread, std::uint64_t duration_ns, Snapshot* result) noexcept {
  std::unique_ptr<CallObserver> observer(thread.observers.back());
  thread.observers.pop_back();
  thread.update_fast_limit();
  observer->finish(thread, duration_ns, result);
  thread.observer_pool.give(std::move(observer));
}

}  // namespace

Token open_phase(ThreadState& thread, const Path* parent, Name& name) {
  Node& outer = *thread.top.get()->node.get();
  const bool detached = parent != nullptr && parent != outer.path;
  Node& node = thread.child_of(detached ? thread.node_of(*parent) : outer, name);
  if (!thread.reserve_frames(1)) {
    node.untimed_calls.add(1);
    record_problem(ProblemKind::stack_limit, name.text);
    return 0;
  }
  const Stamp now = take_stamp(thread);
  for (CallObserver* observer : thread.observers) observer->enter(name, now);
  const Token token = next_token(thread);
  const std::uint64_t marks = (detached ? +is_detached : 0) | (thread.observers.empty() ? 0 : +is_captured);
  begin_call(thread, thread.top.get(), outer, node, token | marks, now, now, !thread.has(sampled_clock));
  return token;
}

void add_duration(ThreadState& thread, Node& node, std::uint64_t ns) noexcept {
  if (node.durations.try_add(HalfNs::from_ns(ns))) return;
  const std::uint64_t budget_ns = node.path->name->budget_ns.load(std::memory_order_relaxed);
  if (!try_allocating([&] { node.durations.add(ns, budget_ns, thread.reclaimer); })) node.untimed_calls.add(1);
  if (budget_ns != 0 && ns > budget_ns) try_allocating([&] { node.ensure_extras().over_budget_calls.add(1); });
}

void pop_frame(ThreadState& thread, Stamp now) noexcept {
  Frame& frame = *thread.top.get();
  Frame& below = *(&frame - 1);
  if (frame.has(is_resumed)) thread.live_bytes = frame.outer_bytes;
  if (frame.has(has_detail)) {
    const Frame* next = &below;
    while (next != thread.bottom && !next->has(has_detail)) --next;
    thread.innermost_detail = static_cast<std::size_t>(next - thread.bottom);
  }
  thread.top.publish(&below);
  if (!thread.has(sampled_clock)) switch_self_time(*frame.node.get(), *below.node.get(), now);
}

void close_top(ThreadState& thread, Stamp now, Snapshot* result) noexcept {
  const Frame& frame = *thread.top.get();
  Node& node = *frame.node.get();
  const std::uint64_t ns = frame.open_ns(now);
  if (frame.has(has_memory)) finish_peaks(thread);
  for (CallObserver* observer : thread.observers) observer->leave(now, ns);
  if (frame.has(is_capture)) finish_observer(thread, ns, result);
  const bool timed = !frame.recurses() && !frame.has(is_untimed) && !thread.has(sampled_clock);
  pop_frame(thread, now);
  if (timed) return add_duration(thread, node, ns);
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
  try_allocating([&] { runtime_hooks.end_on_owner_thread(token); });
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
  if (frame.detail.get() == nullptr) frame.detail.publish(new SharedText);
  frame.detail.get()->set(clean_text);
  frame.mark(has_detail);
  thread.innermost_detail = std::max(thread.innermost_detail, static_cast<std::size_t>(&frame - thread.bottom));
}

}  // namespace observatory::detail
