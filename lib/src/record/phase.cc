// What phase.h calls. The two functions at the heart of it take no lock, allocate nothing and read the clock once.
#include <observatory/phase.h>

#include "record/suppress_recording.h"
#include "record/thread_clock.h"
#include "record/threads.h"
#include "record/transitions.h"
#include "registry/problems.h"

namespace observatory::detail {
namespace {

/// Opens a phase the general way. `name_of` runs with recording suppressed and may allocate.
template <class GetName>
Token open_named(const Path* parent, GetName name_of) noexcept {
  ThreadState* thread = ready_thread();
  if (thread == nullptr) return 0;
  const SuppressRecording suppress;
  return unless_out_of_memory(Token{0}, [&] { return open_phase(*thread, parent, name_of()); });
}

[[gnu::noinline]] Token enter_slowly(Site& site) noexcept {
  return open_named(nullptr, [&]() -> Name& {
    // Acquire pairs with the release below.
    if (const auto id = site.id.load(std::memory_order_acquire)) return name_by_id(static_cast<std::uint32_t>(id));
    Name& name = intern_name(site.name);
    site.id.store(name.id, std::memory_order_release);
    return name;
  });
}

[[gnu::noinline]] void add_unusual_duration(ThreadState& thread, Node& node, HalfNs duration) noexcept {
  const SuppressRecording suppress;
  add_duration(thread, node, duration.ns());
}

/// Opens a phase that this thread has had in this place before. Otherwise it returns what `otherwise` does.
template <class Otherwise>
[[gnu::always_inline]] inline Token enter_known(std::uint32_t name_id, Otherwise otherwise) noexcept {
  ThreadState& thread = current_state();
  Frame* top = thread.top.get();
  if (top >= thread.fast_limit) [[unlikely]]
    return otherwise();
  Node* outer = top->node.get();
  Node* node = outer->children.find(name_id);
  if (node == nullptr) [[unlikely]]
    return otherwise();
  const std::uint32_t flags = thread.flags.load(std::memory_order_relaxed);
  const Token token = next_token(thread);
  if (flags != 0) [[unlikely]] {
    if (flags != sampled_clock) return otherwise();
    node->last_outer = outer;
    thread.recent_nodes[name_id % recent_node_count] = node;
    begin_call(thread, top, *outer, *node, token, {}, {}, false);
    return token;
  }
  const Stamp now = counter_stamp(thread);
  if (now < thread.last_stamp) [[unlikely]]
    return otherwise();
  thread.last_stamp = now;
  begin_call(thread, top, *outer, *node, token, now, now, true);
  return token;
}

}  // namespace

Token enter(Site& site) noexcept {
  const auto name_id = static_cast<std::uint32_t>(site.id.load(std::memory_order_relaxed));
  return enter_known(name_id, [&] { return enter_slowly(site); });
}

Token enter(std::string_view name) noexcept {
  const Name* known = find_name(name);
  return enter_known(known == nullptr ? 0 : known->id,
                     [&] { return open_named(nullptr, [&]() -> Name& { return intern_name(name); }); });
}

Token enter_under(std::uint32_t path, std::string_view name) noexcept {
  return open_named(&path_by_id(path), [&]() -> Name& { return intern_name(name); });
}

void leave(Token token) noexcept {
  ThreadState& thread = current_state();
  const std::uint32_t flags = thread.flags.load(std::memory_order_relaxed);
  Frame* top = thread.top.get();
  if (flags != 0) [[unlikely]] {
    if (flags != sampled_clock || top->token.get() != token) return end_phase(token);
    return pop_untimed(thread, top, top->node.get());
  }
  if (top->token.get() != token) [[unlikely]]
    return end_phase(token);
  const Stamp now = counter_stamp(thread);
  if (now < thread.last_stamp) [[unlikely]]
    return end_phase(token);
  thread.last_stamp = now;
  Node* node = top->node.get();
  Node* outer = (top - 1)->node.get();
  const HalfNs duration = now - top->started();
  thread.top.publish(top - 1);
  if (node == outer) [[unlikely]]
    return node->untimed_calls.add(1);
  switch_self_time(*node, *outer, now);
  if (!node->durations.try_add(duration)) [[unlikely]]
    add_unusual_duration(thread, *node, duration);
}

void set_detail(Token token, std::string_view text) noexcept {
  ThreadState* thread = ready_thread_if_any();
  Frame* frame = thread == nullptr ? nullptr : thread->find_frame(token);
  if (frame == nullptr) return;
  const SuppressRecording suppress;
  try_allocating([&] { set_frame_detail(*thread, *frame, CleanText(text).view()); });
}

std::uint32_t current_path() noexcept {
  const ThreadState* thread = ready_thread_if_any();
  return thread == nullptr ? 0 : thread->top.get()->node.get()->path->id;
}

Token innermost_token() noexcept {
  const ThreadState* thread = ready_thread();
  return thread == nullptr ? 0 : thread->top.get()->bare_token();
}

void unwind_to(Token token) noexcept {
  ThreadState* thread = ready_thread();
  if (thread == nullptr) return;
  const SuppressRecording suppress;
  if (const Frame* frame = thread->find_frame(token)) return close_above(*thread, frame, take_stamp(*thread));
  record_problem(ProblemKind::stale_mark, thread->top.get()->name().text);
}

}  // namespace observatory::detail
