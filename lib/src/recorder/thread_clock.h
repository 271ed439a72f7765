// A thread's timeline. It never steps back and never jumps, whichever clock is chosen and whenever that changes.
#pragma once

#include <cstdint>
#include <optional>

#include "platform/cpu_counter.h"
#include "recorder/clock/wall_clock.h"
#include "recorder/thread_state.h"

namespace observatory::detail {

/// Valid while the thread has no clock flag set. It may be below `last_stamp`.
[[gnu::always_inline]] inline Stamp counter_stamp(const ThreadState& thread) noexcept {
  return thread.counter_origin.plus_ns(ticks_to_ns(read_counter(), thread.counter_scale));
}

/// Reads the counter for a transition, unless it has stepped back or the thread may have waited.
[[gnu::always_inline]] inline bool try_stamp(ThreadState& thread, Stamp& now) noexcept {
  now = counter_stamp(thread);
  if (thread.is_notable_stretch(now)) [[unlikely]]
    return false;
  thread.set_last_stamp(now);
  return true;
}

/// Lets the thread read the CPU's counter by itself if that is what its timeline follows.
void choose_fast_clock(ThreadState& thread) noexcept;

Stamp take_stamp_slowly(ThreadState& thread) noexcept;

/// A transition on the general path. As under a FastPathGuard, readers credit the thread with no time past its last
/// stamp while this lives: it may have read the clock and been paused since. Threads: the owner.
class Transition {
 public:
  explicit Transition(ThreadState& thread) noexcept : thread_(thread), now_(begin(thread)) {}
  /// For a caller that has set `in_transition` and taken the stamp itself.
  Transition(ThreadState& thread, Stamp now) noexcept : thread_(thread), now_(now) {}
  Transition(const Transition&) = delete;
  Transition& operator=(const Transition&) = delete;
  ~Transition() { thread_.in_transition.publish(false); }

  [[nodiscard]] Stamp now() const noexcept { return now_; }

 private:
  static Stamp begin(ThreadState& thread) noexcept {
    thread.in_transition.set(true);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (thread.has(slow_clock | sampled_clock)) return take_stamp_slowly(thread);
    const Stamp now = counter_stamp(thread);
    if (!thread.is_notable_stretch(now)) return thread.set_last_stamp(now);
    if (now < thread.last_stamp.get()) return take_stamp_slowly(thread);
    return thread.set_last_stamp(thread.end_notable_stretch(thread, now));
  }

  ThreadState& thread_;
  Stamp now_;
};

/// Whether the thread may have read the clock for a transition that its cells do not show yet. Threads: any.
inline bool is_in_transition(const ThreadState& thread) noexcept {
  return thread.fast_limit.read() == nullptr || thread.in_transition.read();
}

/// How far a reader stays behind the clock. A thread's store takes a moment to reach another core, and two cores'
/// counters differ a little.
inline std::uint64_t reading_margin_ns() noexcept { return clock_is_manual() ? 0 : 5'000; }

/// A moment that no transition which readers cannot see yet comes before. Threads: any.
Stamp settled_stamp(const ThreadState& thread) noexcept;

/// The wall time of a stamp that the owner has just taken, whichever clock it follows.
[[gnu::always_inline]] inline std::int64_t wall_ns_of(const ThreadState& thread, Stamp now) noexcept {
  return thread.clock.get().source() == ThreadSource::wall ? thread.wall_ns_at(now) : wall_ns();
}

/// Now on that thread's timeline, or nothing if its clock is gone. Threads: any.
std::optional<Stamp> peek_stamp(const ThreadState& thread) noexcept;

/// Reports the steps back that the wall clock has undone, and has each thread follow it. Threads: any.
void recover_from_clock_steps() noexcept;

/// Starts the timeline of a thread that has been outside every phase for `age_ns`.
void start_clock(ThreadState& thread, std::uint64_t age_ns) noexcept;

/// Goes on from `last_stamp` on `source`, whatever that reads now.
void anchor_clock(ThreadState& thread, ThreadSource source) noexcept;

/// Moves the thread onto the sampled clock, or off it.
void switch_sampling(ThreadState& thread, Stamp now) noexcept;

/// Moves the thread to the clock in force. Threads: the owner, with recording suppressed.
void follow_clock_setting(ThreadState& thread) noexcept;

}  // namespace observatory::detail
