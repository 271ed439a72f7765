#include "recorder/thread_clock.h"

#include <algorithm>

#include "recorder/clock/wall_clock.h"
#include "recorder/observers.h"
#include "recorder/process_state.h"
#include "recorder/registry/problems.h"
#include "recorder/thread_list.h"

namespace observatory::detail {
namespace {

std::optional<std::int64_t> read_source(const ThreadState& thread, ThreadSource source) noexcept {
  return source == ThreadSource::cpu ? read_cpu_ns(thread.cpu_clock) : wall_ns();
}

}  // namespace

void choose_fast_clock(ThreadState& thread) noexcept {
  const ThreadClock clock = thread.clock.get();
  const std::optional<CounterConversion> counter = counter_conversion();
  const bool fast = counter && clock.source() == ThreadSource::wall && !thread.has(sampled_clock);
  if (fast) {
    thread.counter_scale = counter->scale;
    thread.counter_origin = Stamp::at(counter->offset_ns + clock.offset_ns());
  }
  // The sampled clock has a fast path of its own, which wants its flag alone.
  const bool slow = !fast && !thread.has(sampled_clock);
  if (slow != thread.has(slow_clock)) thread.flags ^= slow_clock;
}

void recover_from_clock_steps() noexcept {
  const std::uint64_t steps = check_wall_clock();
  for (std::uint64_t i = 0; i < steps; ++i) record_problem(ProblemKind::clock_stepped_back);
  if (steps != 0) all_threads.for_each([](ThreadState& thread) { thread.flags |= check_in; });
}

Stamp take_stamp_slowly(ThreadState& thread) noexcept {
  Stamp now = peek_stamp(thread).value_or(thread.last_stamp.get());
  // A thread that reads the counter by itself gets here only after a step back or a change of settings.
  if (now < thread.last_stamp.get() || !thread.has(slow_clock | sampled_clock)) {
    recover_from_clock_steps();
    now = peek_stamp(thread).value_or(thread.last_stamp.get());
  }
  if (const std::uint64_t back_ns = ns_between(now, thread.last_stamp.get())) {
    if (back_ns >= notable_step_ns) record_problem(ProblemKind::clock_stepped_back);
    const ThreadClock clock = thread.clock.get();
    thread.clock.set(ThreadClock(clock.source(), clock.offset_ns() + static_cast<std::int64_t>(back_ns)));
  } else {
    thread.set_last_stamp(thread.is_notable_stretch(now) ? thread.end_notable_stretch(thread, now) : now);
  }
  choose_fast_clock(thread);
  return thread.last_stamp.get();
}

std::optional<Stamp> peek_stamp(const ThreadState& thread) noexcept {
  const ThreadClock clock = thread.clock.get();
  const std::optional<std::int64_t> now_ns = read_source(thread, clock.source());
  if (!now_ns) return std::nullopt;
  return Stamp::at(*now_ns + clock.offset_ns());
}

Stamp settled_stamp(const ThreadState& thread) noexcept {
  const ThreadClock clock = thread.clock.read();
  const std::optional<Stamp> now = peek_stamp(thread);
  if (!now || is_in_transition(thread) || thread.clock.read() != clock) return thread.last_stamp.read();
  return std::max(now->minus_ns(reading_margin_ns()), thread.last_stamp.read());
}

void start_clock(ThreadState& thread, std::uint64_t age_ns) noexcept {
  thread.set_last_stamp(Stamp::at(wall_ns()));
  thread.root.self.start(thread.last_stamp.get().minus_ns(age_ns));
}

void anchor_clock(ThreadState& thread, ThreadSource source) noexcept {
  const std::int64_t last_ns = thread.last_stamp.get().ns();
  thread.clock.set(ThreadClock(source, last_ns - read_source(thread, source).value_or(0)));
  choose_fast_clock(thread);
}

void switch_sampling(ThreadState& thread, Stamp now) noexcept {
  SelfTime& self = thread.top.get()->node.get()->self;
  if (thread.has(sampled_clock)) {
    thread.flags ^= sampled_clock;
    self.start(now);
    for (Frame* frame = thread.top.get(); frame != thread.bottom; --frame) frame->mark(is_untimed);
  } else {
    self.stop(now);
    thread.flags ^= sampled_clock;
  }
}

void follow_clock_setting(ThreadState& thread) noexcept {
  const Clock clock = effective_clock();
  // Its conversion of the counter may be out of date.
  thread.in_transition.set(true);
  const Transition transition(thread, take_stamp_slowly(thread));
  const Stamp now = transition.now();
  const ThreadSource source = clock == Clock::cpu ? ThreadSource::cpu : ThreadSource::wall;
  if ((clock == Clock::sampled) != thread.has(sampled_clock)) switch_sampling(thread, now);
  if (source != thread.clock.get().source()) {
    for (Frame* frame = thread.top.get(); frame != thread.bottom; --frame) {
      if (!frame->has(has_wall_start)) frame->set_wall_start(Stamp::at(wall_ns()).minus_ns(frame->open_ns(now)));
    }
    log_event(thread, LogEvent::change_clock);
    anchor_clock(thread, source);
  }
  choose_fast_clock(thread);
}

}  // namespace observatory::detail
