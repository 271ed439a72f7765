// What phase.h calls. The two functions at the heart of it take no lock, allocate nothing and read the clock once.
#include <observatory/phase.h>

#include "record/observers.h"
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

/// Each fast path comes in two forms. Only inside a Capture is the one that logs reached, after the first test of the
/// other has failed.
enum class Logged : bool { no, yes };

/// Opens a phase that this thread has had in this place before, and gives its node. Null if it cannot.
/// `top` and `limit` are the thread's, and there is room for a frame.
template <Logged logged>
[[gnu::always_inline]] inline Node* try_enter(ThreadState& thread, Frame* top, Frame* limit, std::uint32_t name_id,
                                              Token& token) noexcept {
  const FastPathGuard guard(thread, limit);
  Node* outer = top->node.get();
  Node* node = outer->children.find(name_id);
  if (node == nullptr || (logged == Logged::yes && !thread.log.has_room())) [[unlikely]]
    return nullptr;
  const std::uint32_t flags = thread.flags.load(std::memory_order_relaxed);
  token = next_token(thread);
  if (flags != 0) [[unlikely]] {
    if (flags != sampled_clock || logged == Logged::yes) return nullptr;
    node->last_outer = outer;
    thread.recent_nodes[name_id % recent_node_count] = node;
    begin_call(thread, top, *outer, *node, token, {}, {}, false);
    return node;
  }
  const Stamp now = counter_stamp(thread);
  if (now < thread.last_stamp) [[unlikely]]
    return nullptr;
  thread.last_stamp = now;
  begin_call(thread, top, *outer, *node, logged == Logged::yes ? token | is_captured : token, now, now, true);
  if constexpr (logged == Logged::yes) log_enter(thread, *node, now);
  return node;
}

/// Whether the fast path that logs may open a phase, once the plain one may not.
[[gnu::always_inline]] inline bool is_logging(const ThreadState& thread, const Frame* top,
                                              const Frame* limit) noexcept {
  return limit != nullptr && top < thread.log.frame_limit;
}

[[gnu::always_inline]] inline std::uint32_t name_id_of(const Site& site) noexcept {
  return static_cast<std::uint32_t>(OBS_DETAIL_GET(site.id));
}

[[gnu::noinline]] Token enter_logged(ThreadState& thread, Site& site, Frame* top, Frame* limit) noexcept {
  Token token = 0;
  const bool entered =
      is_logging(thread, top, limit) && try_enter<Logged::yes>(thread, top, limit, name_id_of(site), token) != nullptr;
  return entered ? token : enter_slowly(site);
}

/// Closes `top`, unless something about it is unusual.
template <Logged logged>
[[gnu::always_inline]] inline bool try_leave(ThreadState& thread, Frame* top) noexcept {
  Node* node = top->node.get();
  const FastPathGuard guard(thread, thread.fast_limit.get());
  if (logged == Logged::yes && !thread.log.has_room()) [[unlikely]]
    return false;
  const Stamp now = counter_stamp(thread);
  if (now < thread.last_stamp) [[unlikely]]
    return false;
  thread.last_stamp = now;
  Node* outer = (top - 1)->node.get();
  if (node == outer) [[unlikely]] {
    pop_untimed(thread, top, node);
  } else {
    const HalfNs duration = now - top->started();
    if (!node->durations.is_usual(duration)) [[unlikely]]
      return false;
    thread.top.publish(top - 1);
    switch_self_time(*node, *outer, now);
    node->durations.add_usual(duration);
  }
  if constexpr (logged == Logged::yes) thread.log.append(now);
  return true;
}

[[gnu::noinline]] void leave_marked(ThreadState& thread, Token token, Frame* top) noexcept {
  if (top->token.get() != (token | is_captured) || !try_leave<Logged::yes>(thread, top)) end_phase(token);
}

}  // namespace

extern "C" OBS_DETAIL_API Token obs_detail_enter(ThreadCells* cells, Site* site) noexcept {
  auto& thread = *static_cast<ThreadState*>(cells);
  Frame* top = thread.top.get();
  Frame* limit = thread.fast_limit.get();
  if (top >= limit) [[unlikely]]
    return enter_logged(thread, *site, top, limit);
  Token token = 0;
  return try_enter<Logged::no>(thread, top, limit, name_id_of(*site), token) != nullptr ? token : enter_slowly(*site);
}

extern "C" OBS_DETAIL_API void obs_detail_leave(ThreadCells* cells, Token token) noexcept {
  auto& thread = *static_cast<ThreadState*>(cells);
  const std::uint32_t flags = thread.flags.load(std::memory_order_relaxed);
  Frame* top = thread.top.get();
  if (flags != 0) [[unlikely]] {
    if (flags != sampled_clock || top->token.get() != token) return end_phase(token);
    return pop_untimed(thread, top, top->node.get());
  }
  if (top->token.get() != token) [[unlikely]]
    return leave_marked(thread, token, top);
  if (!try_leave<Logged::no>(thread, top)) [[unlikely]]
    end_phase(token);
}

Token enter_on(ThreadCells& cells, std::string_view name) noexcept {
  auto& thread = static_cast<ThreadState&>(cells);
  const Name* known = find_name(name);
  const std::uint32_t name_id = known == nullptr ? 0 : known->id;
  Frame* top = thread.top.get();
  Frame* limit = thread.fast_limit.get();
  Token token = 0;
  Node* node = top < limit                      ? try_enter<Logged::no>(thread, top, limit, name_id, token)
               : is_logging(thread, top, limit) ? try_enter<Logged::yes>(thread, top, limit, name_id, token)
                                                : nullptr;
  if (node == nullptr) return open_named(nullptr, name, RecordKind::run_time_name);
  node->count(RecordKind::run_time_name);
  return token;
}

Token enter_under(Origin origin, std::string_view name) noexcept {
  return open_named(&origin, name, RecordKind::context);
}

void set_detail(Token token, std::string_view text) noexcept {
  ThreadState* thread = ready_thread_if_any();
  Frame* frame = thread == nullptr ? nullptr : thread->find_frame(token);
  if (frame == nullptr) return;
  const SuppressRecording suppress;
  frame->node.get()->count(RecordKind::detail);
  try_allocating([&] { set_frame_detail(*thread, *frame, CleanText(text).view()); });
}

Origin current_origin() noexcept {
  const ThreadState* thread = ready_thread_if_any();
  if (thread == nullptr) return {};
  // The trace has only the outermost call of direct recursion. Deeper than this, it goes without the link.
  constexpr int max_frames_searched = 64;
  const Frame* frame = thread->top.get();
  for (int i = 0; i < max_frames_searched && frame != thread->bottom && frame->recurses(); ++i) --frame;
  return {frame->node.get()->path->id, frame == thread->bottom ? 0 : call_id_of(frame->token.get())};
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
