// Opening and closing phases in the general case. fast_enter.h and leave.cc do the same in the usual ones.
// Threads: the owner of the state, with recording suppressed.
#pragma once

#include <cstdint>
#include <string_view>

#include "recorder/feature.h"
#include "recorder/push_frame.h"
#include "recorder/shared_text.h"
#include "recorder/thread_state.h"

namespace observatory::detail {

/// Stops one node's self time and starts another's.
[[gnu::always_inline]] inline void switch_self_time(Node& from, Node& to, Stamp now) noexcept {
  from.self.stop(now);
  to.self.start(now);
}

/// Makes a call of `node`, open since `start`, the innermost one as of `now`. `outer` is the node of `top`.
/// Under the sampled clock the sampler charges self time, so `timed` is false.
[[gnu::always_inline]] inline void begin_call(ThreadState& thread, Frame* top, Node& outer, Node& node, Token token,
                                              Stamp start, Stamp now, bool timed) noexcept {
  push_frame(thread, top, token, &node, start.bits);
  if (timed) switch_self_time(outer, node, now);
}

/// Opens a call of `name` under `origin`, or under the innermost phase if that is null. Zero if it cannot.
Token open_phase(ThreadState& thread, const Origin* origin, Name& name);

/// The same for a name that is known at run time. Call it with recording not suppressed.
Token open_named(const Origin* origin, std::string_view name) noexcept;

/// Gives `token`. Unless that is zero, notes that the innermost phase was opened by a call that returns to `caller`.
/// The first call of each site and of each node takes the general path, so the fast ones need not.
inline Token opened_from(const void* caller, Token token) noexcept {
  if (token != 0) current_state().top.get()->node.get()->path->add_opener(caller);
  return token;
}

/// Marks where a Task that is not recorded starts. A zero `token` gets a new one. Zero if there is no room.
Token open_placeholder(ThreadState& thread, Token token);

/// The phase name with this text. Null if it is new and cannot be added now.
Name* try_intern_name(std::string_view text);

/// Closes the innermost phase. If it is a Capture and `result` is given, that gets its tree.
void close_top(ThreadState& thread, Stamp now, Snapshot* result = nullptr) noexcept;
void close_above(ThreadState& thread, const Frame* kept, Stamp now) noexcept;
/// Closes `frame` and whatever is open inside it, which is a problem.
void close_through(ThreadState& thread, const Frame& frame, Stamp now, Snapshot* result) noexcept;

/// Ends the call with this token, wherever it is open. Threads: any, with recording not suppressed.
void end_phase(Token token, Snapshot* result = nullptr) noexcept;

/// Closes the phases that other threads ended.
void close_foreign_ends(ThreadState& thread) noexcept;

/// The innermost detail text of the open phases, or null.
inline const SharedText* innermost_detail(const ThreadState& thread) noexcept {
  return thread.innermost_detail == nullptr ? nullptr : thread.innermost_detail->detail.get();
}

void set_frame_detail(ThreadState& thread, Frame& frame, std::string_view text);

/// The innermost frame, which has a detail, is about to leave the stack.
[[gnu::always_inline]] inline void pop_detail(ThreadState& thread, const Frame& frame) noexcept {
  const Frame* next = &frame - 1;
  while (next != thread.bottom && !next->has(has_detail)) --next;
  thread.innermost_detail = next == thread.bottom ? nullptr : next;
}

/// Whether the innermost call will have a duration of its own.
inline bool is_timed(const ThreadState& thread) noexcept {
  return !thread.top.get()->recurses() && !thread.top.get()->has(is_untimed) && !thread.has(sampled_clock);
}

/// The innermost call stops running on this thread, because it ends or its Task is suspended. `turn_ns` is how long it
/// has run on its thread's timeline, which says nothing if that is CPU time.
inline void end_turn(ThreadState& thread, Stamp now, std::uint64_t turn_ns) noexcept {
  if (turn_ns < long_call_ns && !thread.top.get()->has(has_wall_start)) return;
  for_each_feature(&Feature::end_long_turn, thread, now);
}

/// Takes the top frame off the stack without finishing its call.
inline void pop_frame(ThreadState& thread, Stamp now) noexcept {
  Frame& frame = *thread.top.get();
  Frame& below = *(&frame - 1);
  if (frame.has(is_resumed)) thread.live = frame.outer_bytes.get();
  if (frame.has(has_detail)) pop_detail(thread, frame);
  thread.top.publish(&below);
  if (!thread.has(sampled_clock)) switch_self_time(*frame.node.get(), *below.node.get(), now);
}

}  // namespace observatory::detail
