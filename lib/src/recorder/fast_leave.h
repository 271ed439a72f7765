// Ends the innermost call, if its duration is a usual one. Threads: the owner of the state.
#pragma once

#include <cstdint>

#include "recorder/thread_clock.h"
#include "recorder/transitions.h"

namespace observatory::detail {

/// Ends a call at the stamp that a fast path has just taken.
void leave_at_last_stamp(ThreadState& thread, Token token) noexcept;

/// A call that a fast path is ending.
struct Ending {
  const Node& node;
  Stamp now;
  HalfNs duration;
  bool recurses;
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
        if (try_finish(Ending{*node, now, duration, true, guard})) return pop_untimed(thread, top, node);
      } else if (node->durations.is_usual(duration) && try_finish(Ending{*node, now, duration, false, guard}))
          [[likely]] {
        thread.top.publish(top - 1);
        switch_self_time(*node, *outer, now);
        return node->durations.add_usual(duration);
      }
      thread.in_transition.set(true);
    }
  }
  stamped ? leave_at_last_stamp(thread, token) : end_phase(token);
}

/// The same for a Capture inside no other, if its run is not to be kept. Most are not, and then nobody reads their log.
template <class TryFinish>
[[gnu::always_inline]] inline void leave_capture(ThreadState& thread, Frame* top, Token token, std::uint64_t marks,
                                                 TryFinish try_finish) noexcept {
  leave_top(
      thread, top, token, marks, [&](const Ending& ending) __attribute__((always_inline)) {
        if (ending.recurses || thread.observers.size() != 1 ||
            thread.observers[0]->state != CallObserver::State::unread ||
            !ending.node.path->name->threshold.load()->rejects(ending.duration.ns(), thread.wall_ns_at(ending.now)) ||
            !try_finish(ending)) {
          return false;
        }
        if (thread.innermost_detail == top) pop_detail(thread, *top);
        thread.observers.close();
        ending.guard.then_use(thread.stop_log());
        return true;
      });
}

}  // namespace observatory::detail
