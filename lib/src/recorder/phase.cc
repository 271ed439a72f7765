// What phase.h calls, but for the end of a phase, which is in leave.cc.
#include <observatory/phase.h>

#include "recorder/fast_enter.h"
#include "recorder/registry/function_name.h"
#include "recorder/registry/problems.h"
#include "recorder/signal_handlers.h"
#include "recorder/suppress_recording.h"
#include "recorder/thread_clock.h"
#include "recorder/threads.h"
#include "recorder/transitions.h"

namespace observatory::detail {
namespace {

Name* try_intern_name_of(const Site& site) {
  if (site.line == 0) return try_intern_name(name_of(site));
  return may_allocate_for(name_of(site)) ? try_intern_name(function_name(name_of(site), site.line)) : nullptr;
}

Token open_site(Site& site) noexcept {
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

/// The sampled clock's case, where inline code has not met the node lately or the name is known at run time.
[[gnu::always_inline]] inline Token try_enter_sampled(ThreadState& thread, std::uint32_t name_id) noexcept {
  Frame* top = thread.top.get();
  Frame* limit = thread.fast_limit.get();
  if (thread.flags.load(std::memory_order_relaxed) != sampled_clock || top >= limit) return 0;
  const FastPathGuard guard(thread, limit);
  Node* outer = top->node.get();
  Node* node = outer->children.find(name_id);
  if (node == nullptr) return 0;
  node->last_outer = outer;
  thread.recent_nodes[name_id % recent_node_count] = node;
  const Token token = next_token(thread);
  push_frame(thread, top, token, node, 0);
  return token;
}

[[gnu::always_inline]] inline std::uint32_t id_of(const Site& site) noexcept {
  return static_cast<std::uint32_t>(OBS_DETAIL_GET(site.id));
}

[[gnu::noinline]] Token enter_slowly(Site& site, const void* caller) noexcept {
  return opened_from(caller, open_site(site));
}

[[gnu::noinline]] Token enter_untimed(ThreadState& thread, Site& site, const void* caller) noexcept {
  const Token token = try_enter_sampled(thread, id_of(site));
  return token != 0 ? token : enter_slowly(site, caller);
}

[[gnu::always_inline]] inline Place child_of(const Frame* top, std::uint32_t name_id) noexcept {
  return {top->node.get()->children.find(name_id)};
}

/// Opens a timed call, inside a Capture or not. `find(top, name_id)` gives its Place.
template <class Find>
[[gnu::always_inline]] inline bool try_enter(ThreadState& thread, std::uint32_t name_id, Token& token,
                                             Find find) noexcept {
  Frame* top = thread.top.get();
  Frame* limit = thread.fast_limit.get();
  const bool plain = top < limit;
  if (!plain && !is_logging(thread, top, limit)) [[unlikely]]
    return false;
  const FastPathGuard guard(thread, limit);
  Node& outer = *top->node.get();
  const Place place = find(top, name_id);
  return plain ? try_begin_call<Logged::no>(thread, top, outer, place, token)
               : try_begin_call<Logged::yes>(thread, top, outer, place, token);
}

[[gnu::hot, gnu::noinline]] Token enter_after_collision(ThreadState& thread, Site& site, const void* caller) noexcept {
  Token token = 0;
  return try_enter(thread, id_of(site), token, child_of) ? token : enter_slowly(site, caller);
}

/// `top` and `limit` are the thread's, and there is room for a frame.
template <Logged logged>
[[gnu::always_inline]] inline bool try_enter_at_once(ThreadState& thread, const Site& site, Frame* top, Frame* limit,
                                                     Token& token) noexcept {
  const FastPathGuard guard(thread, limit);
  Node& outer = *top->node.get();
  return try_begin_call<logged>(thread, top, outer, {outer.children.find_at_once(id_of(site))}, token);
}

[[gnu::hot, gnu::noinline]] Token enter_logged(ThreadState& thread, Site& site, const void* caller) noexcept {
  Frame* top = thread.top.get();
  Frame* limit = thread.fast_limit.get();
  Token token = 0;
  if (is_logging(thread, top, limit) && try_enter_at_once<Logged::yes>(thread, site, top, limit, token)) [[likely]]
    return token;
  return enter_after_collision(thread, site, caller);
}

/// Opens a phase that is named at run time.
template <class Find>
[[gnu::always_inline]] inline bool try_enter_named(ThreadState& thread, std::string_view text, Token& token,
                                                   Find find) noexcept {
  const Name* name = thread.has(any_flag) ? nullptr : find_name_at_once(text);
  return name != nullptr && try_enter(thread, name->id, token, find);
}

/// Finds the Place of a call under `origin`.
[[gnu::always_inline]] inline auto place_under(const ThreadState& thread, Origin origin) noexcept {
  return [&thread, origin](Frame* top, std::uint32_t name_id) {
    const Node* outer = top->node.get();
    const bool detached = origin.path != outer->path_id;
    const Node* caller = detached ? thread.find_node(origin.path) : outer;
    (top + 1)->origin.publish(origin.call);
    return Place{caller == nullptr ? nullptr : caller->children.find(name_id),
                 (detached ? +is_detached : 0) | (origin.call != 0 ? +has_origin : 0)};
  };
}

/// After a miss, which may be no more than a name that is not found at once.
[[gnu::hot, gnu::noinline]] Token enter_named_slowly(ThreadState& thread, std::string_view text,
                                                     const void* caller) noexcept {
  if (const Name* name = find_name(text)) {
    Token token = 0;
    if (!thread.has(any_flag) && try_enter(thread, name->id, token, child_of)) return token;
    if (const Token sampled = try_enter_sampled(thread, name->id)) return sampled;
  }
  return opened_from(caller, open_named(nullptr, text));
}

[[gnu::noinline]] Token enter_under_slowly(ThreadState& thread, Origin origin, std::string_view text,
                                           const void* caller) noexcept {
  if (const Name* name = thread.has(cannot_record) ? nullptr : find_name(text)) {
    Token token = 0;
    if (!thread.has(any_flag) && try_enter(thread, name->id, token, place_under(thread, origin))) return token;
    const bool is_here = origin.path == thread.top.get()->node.get()->path_id && origin.call == 0;
    if (const Token sampled = is_here ? try_enter_sampled(thread, name->id) : 0) return sampled;
  }
  return opened_from(caller, open_named(&origin, text));
}

}  // namespace

extern "C" [[gnu::hot]] OBS_DETAIL_API Token obs_detail_enter(ThreadCells* cells, Site* site) noexcept {
  auto& thread = *static_cast<ThreadState*>(cells);
  if (thread.has(any_flag)) [[unlikely]]
    return enter_untimed(thread, *site, __builtin_return_address(0));
  Frame* top = thread.top.get();
  Frame* limit = thread.fast_limit.get();
  if (top >= limit) [[unlikely]]
    return enter_logged(thread, *site, __builtin_return_address(0));
  Token token = 0;
  if (try_enter_at_once<Logged::no>(thread, *site, top, limit, token)) [[likely]]
    return token;
  return enter_after_collision(thread, *site, __builtin_return_address(0));
}

[[gnu::hot]] Token enter_on(ThreadCells& cells, std::string_view name) noexcept {
  auto& thread = static_cast<ThreadState&>(cells);
  Token token = 0;
  if (try_enter_named(thread, name, token, child_of)) [[likely]]
    return token;
  return enter_named_slowly(thread, name, __builtin_return_address(0));
}

[[gnu::hot]] Token enter_under_on(ThreadCells& cells, Origin origin, std::string_view name) noexcept {
  auto& thread = static_cast<ThreadState&>(cells);
  Token token = 0;
  if (try_enter_named(thread, name, token, place_under(thread, origin))) [[likely]]
    return token;
  return enter_under_slowly(thread, origin, name, __builtin_return_address(0));
}

void set_detail(Token token, std::string_view text) noexcept {
  ThreadState* thread = ready_thread_if_any();
  Frame* frame = thread == nullptr ? nullptr : thread->find_frame(token);
  if (frame == nullptr) return;
  const SuppressRecording suppress;
  try_allocating([&] { set_frame_detail(*thread, *frame, text); });
}

Origin current_origin() noexcept {
  const ThreadState* thread = ready_thread_if_any();
  if (thread == nullptr) return {};
  // The trace has only the outermost call of direct recursion. Deeper than this, it goes without the link.
  constexpr int max_recursion_searched = 64;
  const Frame* frame = thread->top.get();
  for (int i = 0; i < max_recursion_searched && frame != thread->bottom && frame->recurses(); ++i) --frame;
  return {frame->node.get()->path_id, frame == thread->bottom ? 0 : call_id_of(frame->token.get())};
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
  if (const Frame* frame = thread->find_frame(token)) return close_above(*thread, frame, Transition(*thread).now());
  record_problem(ProblemKind::stale_mark, thread->top.get()->name().text);
}

}  // namespace observatory::detail
