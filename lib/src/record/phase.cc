// What phase.h calls. The two functions at the heart of it take no lock, allocate nothing and read the clock once.
#include <observatory/phase.h>

#include <optional>

#include "record/signal_handlers.h"
#include "record/suppress_recording.h"
#include "record/thread_clock.h"
#include "record/threads.h"
#include "record/transitions.h"
#include "registry/function_name.h"
#include "registry/problems.h"

namespace observatory::detail {
namespace {

Name* try_intern_name_of(const Site& site) {
  if (site.line == 0) return try_intern_name(name_of(site));
  return may_allocate_for(name_of(site)) ? try_intern_name(function_name(name_of(site), site.line)) : nullptr;
}

[[gnu::noinline]] Token enter_slowly(Site& site) noexcept {
  ThreadState* thread = ready_thread_for(name_of(site));
  if (thread == nullptr) return 0;
  const SuppressRecording suppress;
  return unless_out_of_memory(Token{0}, [&]() -> Token {
    // Acquire pairs with the release below.
    const auto id = static_cast<std::uint32_t>(__atomic_load_n(&site.id, __ATOMIC_ACQUIRE));
    Name* name = find_name_by_id(id);
    if (name == nullptr) {
      name = try_intern_name_of(site);
      if (name == nullptr) return 0;
      __atomic_store_n(&site.id, name->id, __ATOMIC_RELEASE);
    }
    return open_phase(*thread, nullptr, *name);
  });
}

[[gnu::noinline]] void add_unusual_duration(ThreadState& thread, Node& node, HalfNs duration) noexcept {
  const SuppressRecording suppress;
  add_duration(thread, node, duration.ns());
}

/// Opens a phase that this thread has had in this place before, and gives its node. Null if it cannot.
[[gnu::always_inline]] inline Node* try_enter(ThreadCells& cells, std::uint32_t name_id, Token& token) noexcept {
  auto& thread = static_cast<ThreadState&>(cells);
  Frame* top = thread.top.get();
  Frame* limit = thread.fast_limit.get();
  if (top >= limit) [[unlikely]]
    return nullptr;
  const FastPathGuard guard(thread, limit);
  Node* outer = top->node.get();
  Node* node = outer->children.find(name_id);
  if (node == nullptr) [[unlikely]]
    return nullptr;
  const std::uint32_t flags = thread.flags.load(std::memory_order_relaxed);
  token = next_token(thread);
  if (flags != 0) [[unlikely]] {
    if (flags != sampled_clock) return nullptr;
    node->last_outer = outer;
    thread.recent_nodes[name_id % recent_node_count] = node;
    begin_call(thread, top, *outer, *node, token, {}, {}, false);
    return node;
  }
  const Stamp now = counter_stamp(thread);
  if (now < thread.last_stamp) [[unlikely]]
    return nullptr;
  thread.last_stamp = now;
  begin_call(thread, top, *outer, *node, token, now, now, true);
  return node;
}

[[gnu::always_inline]] inline void leave_call(ThreadState& thread, Token token) noexcept {
  const std::uint32_t flags = thread.flags.load(std::memory_order_relaxed);
  Frame* top = thread.top.get();
  if (flags != 0) [[unlikely]] {
    if (flags != sampled_clock || top->token.get() != token) return end_phase(token);
    return pop_untimed(thread, top, top->node.get());
  }
  if (top->token.get() != token) [[unlikely]]
    return end_phase(token);
  Node* node = top->node.get();
  std::optional<HalfNs> unusual;
  {
    const FastPathGuard guard(thread, thread.fast_limit.get());
    const Stamp now = counter_stamp(thread);
    if (!(now < thread.last_stamp)) [[likely]] {
      thread.last_stamp = now;
      Node* outer = (top - 1)->node.get();
      if (node == outer) [[unlikely]]
        return pop_untimed(thread, top, node);
      const HalfNs duration = now - top->started();
      thread.top.publish(top - 1);
      switch_self_time(*node, *outer, now);
      if (node->durations.try_add(duration)) [[likely]]
        return;
      unusual = duration;
    }
  }
  return unusual ? add_unusual_duration(thread, *node, *unusual) : end_phase(token);
}

}  // namespace

extern "C" OBS_DETAIL_API Token obs_detail_enter(ThreadCells* thread, Site* site) noexcept {
  Token token = 0;
  const auto name_id = static_cast<std::uint32_t>(OBS_DETAIL_GET(site->id));
  return try_enter(*thread, name_id, token) != nullptr ? token : enter_slowly(*site);
}

extern "C" OBS_DETAIL_API void obs_detail_leave(ThreadCells* thread, Token token) noexcept {
  leave_call(*static_cast<ThreadState*>(thread), token);
}

Token enter_on(ThreadCells& thread, std::string_view name) noexcept {
  Token token = 0;
  const Name* known = find_name(name);
  Node* node = try_enter(thread, known == nullptr ? 0 : known->id, token);
  if (node == nullptr) return open_named(nullptr, name, RecordKind::run_time_name);
  node->count(RecordKind::run_time_name);
  return token;
}

Token enter_under(std::uint32_t path, std::string_view name) noexcept {
  return open_named(&path_by_id(path), name, RecordKind::context);
}

void set_detail(Token token, std::string_view text) noexcept {
  ThreadState* thread = ready_thread_if_any();
  Frame* frame = thread == nullptr ? nullptr : thread->find_frame(token);
  if (frame == nullptr) return;
  const SuppressRecording suppress;
  frame->node.get()->count(RecordKind::detail);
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
  finish_interrupted_record();
  ThreadState* thread = ready_thread();
  if (thread == nullptr) return;
  const SuppressRecording suppress;
  if (const Frame* frame = thread->find_frame(token)) return close_above(*thread, frame, take_stamp(*thread));
  record_problem(ProblemKind::stale_mark, thread->top.get()->name().text);
}

}  // namespace observatory::detail
