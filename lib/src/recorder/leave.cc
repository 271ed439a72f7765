// Ends phases. The usual call takes no lock, allocates nothing and reads the clock once.
#include <observatory/detail/recording.h>

#include <cstdint>

#include "recorder/frame_peaks.h"
#include "recorder/observers.h"
#include "recorder/suppress_recording.h"
#include "recorder/thread_clock.h"
#include "recorder/transitions.h"

namespace observatory::detail {
namespace {

/// Marks that ask for nothing at the end of a call too short for the trace.
constexpr std::uint64_t context_marks = is_detached | has_origin;

/// Ends a call at the stamp that a fast path has just taken.
[[gnu::noinline]] void leave_at_last_stamp(ThreadState& thread, Token token) noexcept {
  const Transition transition(thread, thread.last_stamp.get());
  if (thread.top.get()->bare_token() != token) return end_phase(token);
  const SuppressRecording suppress;
  close_top(thread, thread.last_stamp.get());
}

/// A call that a fast path is ending.
struct Ending {
  Stamp now;
  HalfNs duration;
  FastPathGuard& guard;
};

/// Closes `top`. `try_finish(ending)` does what its marks ask for, or gives false and leaves that to the general path.
template <class TryFinish>
[[gnu::always_inline]] inline void leave_top(ThreadState& thread, Frame* top, Token token, std::uint64_t marks,
                                             TryFinish try_finish) noexcept {
  bool stamped = false;
  {
    FastPathGuard guard(thread, thread.fast_limit.get());
    Stamp now;
    stamped = try_stamp(thread, now);
    if (stamped) [[likely]] {
      Node* node = top->node.get();
      Node* outer = (top - 1)->node.get();
      const HalfNs duration = now - top->started();
      if (node == outer && (marks & is_detached) == 0) [[unlikely]] {
        if (try_finish(Ending{now, duration, guard})) return pop_untimed(thread, top, node);
      } else if (node->durations.is_usual(duration) && try_finish(Ending{now, duration, guard})) [[likely]] {
        thread.top.publish(top - 1);
        switch_self_time(*node, *outer, now);
        return node->durations.add_usual(duration);
      }
      thread.in_transition.set(true);
    }
  }
  stamped ? leave_at_last_stamp(thread, token) : end_phase(token);
}

[[gnu::always_inline]] inline bool try_log_leave(ThreadState& thread, Stamp now) noexcept {
  if (!thread.log.has_room()) [[unlikely]]
    return false;
  thread.log.append(now);
  return true;
}

/// The only open Capture ends. Most are not kept, and then nobody reads their log.
[[gnu::hot, gnu::noinline]] void leave_capture(ThreadState& thread, Token token, Frame* top,
                                               std::uint64_t marks) noexcept {
  leave_top(
      thread, top, token, marks, [&](const Ending& ending) __attribute__((always_inline)) {
        if (thread.observers.size() != 1 || thread.observer_pool.full() ||
            !thread.observers.back()->can_discard(thread, ending.now, ending.duration.ns())) {
          return false;
        }
        if ((marks & has_detail) != 0) pop_detail(thread, *top);
        thread.observer_pool.give(pop_observer(thread, ending.guard));
        return true;
      });
}

[[gnu::hot, gnu::noinline]] void leave_under_context(ThreadState& thread, Token token, Frame* top,
                                                     std::uint64_t marks) noexcept {
  leave_top(
      thread, top, token, marks, [&](const Ending& ending) __attribute__((always_inline)) {
        return (marks & is_captured) == 0 || try_log_leave(thread, ending.now);
      });
}

[[gnu::hot, gnu::noinline]] void leave_logged(ThreadState& thread, Token token, Frame* top) noexcept {
  leave_top(
      thread, top, token,
      0, [&](const Ending& ending) __attribute__((always_inline)) { return try_log_leave(thread, ending.now); });
}

[[gnu::noinline]] void leave_generally(ThreadState& thread, Token token, const Frame* top) noexcept {
  if (top->bare_token() != token || thread.fast_limit.get() == nullptr) return end_phase(token);
  const SuppressRecording suppress;
  close_top(thread, Transition(thread).now());
}

/// `marks` has higher bits too if the call is not the innermost one.
[[gnu::always_inline]] inline void leave_marked(ThreadState& thread, Token token, Frame* top,
                                                std::uint64_t marks) noexcept {
  const auto has_only = [&](std::uint64_t allowed) { return (marks & ~allowed) == 0; };
  if (marks == is_captured) return leave_logged(thread, token, top);
  if (has_only(context_marks | is_captured)) return leave_under_context(thread, token, top, marks);
  if (has_only(context_marks | is_captured | is_capture | has_detail | has_memory) && (marks & has_memory) != 0) {
    return leave_with_peaks.load(std::memory_order_relaxed)(thread, token);
  }
  if ((marks & is_capture) != 0 && has_only(context_marks | is_capture | has_detail)) {
    return leave_capture(thread, token, top, marks);
  }
  leave_generally(thread, token, top);
}

}  // namespace

extern "C" [[gnu::hot]] OBS_DETAIL_API void obs_detail_leave(ThreadCells* cells, Token token) noexcept {
  auto& thread = *static_cast<ThreadState*>(cells);
  const std::uint32_t flags = thread.flags.load(std::memory_order_relaxed);
  Frame* top = thread.top.get();
  if (flags != 0) [[unlikely]] {
    if (flags != sampled_clock || top->token.get() != token) return end_phase(token);
    return pop_untimed(thread, top, top->node.get());
  }
  if (const std::uint64_t marks = top->token.get() ^ token) [[unlikely]]
    return leave_marked(thread, token, top, marks);
  leave_top(thread, top, token, 0, [](const Ending& /*ending*/) { return true; });
}

}  // namespace observatory::detail
