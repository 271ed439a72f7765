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

[[gnu::noinline]] Token enter_slowly(Site& site, const void* caller) noexcept {
  return opened_from(caller, open_site(site));
}

/// Each fast path comes in two forms. Only inside a Capture is the one that logs reached, after the first test of the
/// other has failed.
enum class Logged : bool { no, yes };

/// Reads the clock for a transition, unless it has stepped back or the thread may have waited.
[[gnu::always_inline]] inline bool try_stamp(ThreadState& thread, Stamp& now) noexcept {
  now = counter_stamp(thread);
  if (thread.is_notable_stretch(now)) [[unlikely]]
    return false;
  thread.last_stamp = now;
  return true;
}

/// Where a call is recorded, and the marks of its frame.
struct Place {
  Node* node;
  std::uint64_t marks = 0;
};

/// Opens a phase that this thread has had in this place before, and gives its node. Null if it cannot.
/// `top` and `limit` are the thread's, and there is room for a frame. `find` gives the Place under the innermost node.
template <Logged logged, class Find>
[[gnu::always_inline]] inline Node* try_enter(ThreadState& thread, Frame* top, Frame* limit, Token& token,
                                              Find find) noexcept {
  const FastPathGuard guard(thread, limit);
  Node* outer = top->node.get();
  const auto [node, marks] = find(*outer);
  if (node == nullptr || (logged == Logged::yes && !thread.log.has_room())) [[unlikely]]
    return nullptr;
  const std::uint32_t flags = thread.flags.load(std::memory_order_relaxed);
  if (flags != 0) [[unlikely]] {
    if (flags != sampled_clock || logged == Logged::yes || marks != 0) return nullptr;
    node->last_outer = outer;
    thread.recent_nodes[node->name_id % recent_node_count] = node;
    begin_call(thread, top, *outer, *node, token = next_token(thread), {}, {}, false);
    return node;
  }
  Stamp now;
  if (!try_stamp(thread, now)) [[unlikely]]
    return nullptr;
  token = next_token(thread);
  begin_call(thread, top, *outer, *node, token | marks | (logged == Logged::yes ? +is_captured : 0), now, now, true);
  if constexpr (logged == Logged::yes) log_enter(thread, *node, now);
  return node;
}

/// Whether the fast path that logs may open a phase, once the plain one may not.
[[gnu::always_inline]] inline bool is_logging(const ThreadState& thread, const Frame* top,
                                              const Frame* limit) noexcept {
  return limit != nullptr && top < thread.log.frame_limit;
}

[[gnu::always_inline]] inline auto child_for(const Site& site) noexcept {
  return [&site](const Node& outer) {
    return Place{outer.children.find(static_cast<std::uint32_t>(OBS_DETAIL_GET(site.id)))};
  };
}

[[gnu::noinline]] Token enter_logged(ThreadState& thread, Site& site, Frame* top, Frame* limit,
                                     const void* caller) noexcept {
  Token token = 0;
  const bool entered =
      is_logging(thread, top, limit) && try_enter<Logged::yes>(thread, top, limit, token, child_for(site)) != nullptr;
  return entered ? token : enter_slowly(site, caller);
}

/// Opens a phase that is named at run time, and counts it as `kind`. Zero if no fast path can.
/// `find` is as for try_enter(), and also takes the name's id.
template <class Find>
[[gnu::always_inline]] inline Token try_enter_named(ThreadState& thread, std::string_view text, RecordKind kind,
                                                    Find find) noexcept {
  const Name* name = thread.has(cannot_record) ? nullptr : thread.recent_names.find(text);
  if (name == nullptr) return 0;
  const auto place = [&](Node& outer) { return find(outer, name->id); };
  Frame* top = thread.top.get();
  Frame* limit = thread.fast_limit.get();
  Token token = 0;
  Node* node = top < limit                      ? try_enter<Logged::no>(thread, top, limit, token, place)
               : is_logging(thread, top, limit) ? try_enter<Logged::yes>(thread, top, limit, token, place)
                                                : nullptr;
  if (node != nullptr) node->count(kind);
  return token;
}

/// Ends a call at the stamp that a fast path has just taken. With a later one, a duration below the node's lowest
/// bucket might fall inside it, and the bucket that it lacks would never be made.
[[gnu::noinline]] void leave_unusual(ThreadState& thread, Token token) noexcept {
  if (thread.top.get()->bare_token() != token) return end_phase(token);
  const SuppressRecording suppress;
  close_top(thread, thread.last_stamp);
}

/// Closes `top`, whose marks ask for nothing more than this.
template <Logged logged>
[[gnu::always_inline]] inline void leave_top(ThreadState& thread, Frame* top, Token token) noexcept {
  bool stamped = false;
  {
    Node* node = top->node.get();
    const FastPathGuard guard(thread, thread.fast_limit.get());
    Stamp now;
    stamped = (logged == Logged::no || thread.log.has_room()) && try_stamp(thread, now);
    if (stamped) [[likely]] {
      Node* outer = (top - 1)->node.get();
      const HalfNs duration = now - top->started();
      if (node == outer) [[unlikely]] {
        pop_untimed(thread, top, node);
        if constexpr (logged == Logged::yes) thread.log.append(now);
        return;
      }
      if (node->durations.is_usual(duration)) [[likely]] {
        thread.top.publish(top - 1);
        switch_self_time(*node, *outer, now);
        node->durations.add_usual(duration);
        if constexpr (logged == Logged::yes) thread.log.append(now);
        return;
      }
    }
  }
  stamped ? leave_unusual(thread, token) : end_phase(token);
}

/// For a frame that has more marks than `is_captured`.
[[gnu::noinline]] void leave_with_marks(ThreadState& thread, Token token, Frame* top) noexcept {
  if (top->bare_token() != token) return end_phase(token);
  const std::uint64_t marks = (top->token.get() ^ token) & ~std::uint64_t{is_detached | has_origin};
  // Under a Context, a call of the node below it is no recursion.
  if (top->node.get() != (top - 1)->node.get()) {
    if (marks == 0) return leave_top<Logged::no>(thread, top, token);
    if (marks == is_captured) return leave_top<Logged::yes>(thread, top, token);
  }
  if (thread.fast_limit.get() == nullptr) return end_phase(token);
  const SuppressRecording suppress;
  close_top(thread, take_stamp(thread));
}

[[gnu::noinline]] void leave_marked(ThreadState& thread, Token token, Frame* top) noexcept {
  if (top->token.get() != (token | is_captured)) return leave_with_marks(thread, token, top);
  leave_top<Logged::yes>(thread, top, token);
}

}  // namespace

extern "C" OBS_DETAIL_API Token obs_detail_enter(ThreadCells* cells, Site* site) noexcept {
  auto& thread = *static_cast<ThreadState*>(cells);
  Frame* top = thread.top.get();
  Frame* limit = thread.fast_limit.get();
  if (top >= limit) [[unlikely]]
    return enter_logged(thread, *site, top, limit, __builtin_return_address(0));
  Token token = 0;
  return try_enter<Logged::no>(thread, top, limit, token, child_for(*site)) != nullptr
             ? token
             : enter_slowly(*site, __builtin_return_address(0));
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
  leave_top<Logged::no>(thread, top, token);
}

Token enter_on(ThreadCells& cells, std::string_view name) noexcept {
  const Token token =
      try_enter_named(static_cast<ThreadState&>(cells), name, RecordKind::run_time_name,
                      [](const Node& outer, std::uint32_t id) { return Place{outer.children.find(id)}; });
  return token != 0 ? token
                    : opened_from(__builtin_return_address(0), open_named(nullptr, name, RecordKind::run_time_name));
}

Token enter_under(Origin origin, std::string_view name) noexcept {
  ThreadState& thread = current_state();
  const Token token = try_enter_named(thread, name, RecordKind::context, [&](const Node& outer, std::uint32_t id) {
    const bool detached = origin.path != outer.path->id;
    const Node* caller = detached ? thread.find_node(origin.path) : &outer;
    (thread.top.get() + 1)->origin.publish(origin.call);
    return Place{caller == nullptr ? nullptr : caller->children.find(id),
                 (detached ? +is_detached : 0) | (origin.call != 0 ? +has_origin : 0)};
  });
  return token != 0 ? token : opened_from(__builtin_return_address(0), open_named(&origin, name, RecordKind::context));
}

void set_detail(Token token, std::string_view text) noexcept {
  ThreadState* thread = ready_thread_if_any();
  Frame* frame = thread == nullptr ? nullptr : thread->find_frame(token);
  if (frame == nullptr) return;
  const SuppressRecording suppress;
  frame->node.get()->count(RecordKind::detail);
  try_allocating([&] { set_frame_detail(*thread, *frame, text); });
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
