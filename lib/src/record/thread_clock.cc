#include "record/thread_clock.h"

#include "clock/wall_clock.h"
#include "collect/sampler.h"
#include "record/process.h"
#include "registry/problems.h"

namespace observatory::detail {
namespace {

// Smaller steps come from the counters of two cores, or from a change of source, and are nobody's fault.
constexpr std::uint64_t notable_step_ns = 1'000'000;

std::optional<std::int64_t> read_source(const ThreadState& thread, ThreadSource source) noexcept {
  return source == ThreadSource::cpu ? read_clock_ns(thread.cpu_clock) : wall_ns();
}

/// Lets the thread read the CPU's counter by itself if that is what its timeline follows.
void choose_fast_clock(ThreadState& thread) noexcept {
  const ThreadLine line = thread.line.get();
  const std::optional<CounterLine> counter = counter_line();
  const bool fast = counter && line.source() == ThreadSource::wall && !thread.has(sampled_clock);
  if (fast) {
    thread.counter_scale = counter->scale;
    thread.counter_origin = to_stamp(counter->offset_ns + line.offset_ns());
  }
  // The sampled clock has a fast path of its own, which wants its flag alone.
  const bool slow = !fast && !thread.has(sampled_clock);
  if (slow != thread.has(slow_clock)) thread.flags ^= slow_clock;
}

}  // namespace

Stamp take_stamp_slowly(ThreadState& thread) noexcept {
  const Stamp now = peek_stamp(thread).value_or(thread.last_stamp);
  if (const std::uint64_t back_ns = ns_between(now, thread.last_stamp)) {
    if (back_ns >= notable_step_ns) note(Fault::clock_stepped_back);
    const ThreadLine line = thread.line.get();
    thread.line.set(ThreadLine(line.source(), line.offset_ns() + static_cast<std::int64_t>(back_ns)));
  } else {
    thread.last_stamp = now;
  }
  choose_fast_clock(thread);
  return thread.last_stamp;
}

std::optional<Stamp> peek_stamp(const ThreadState& thread) noexcept {
  const ThreadLine line = thread.line.get();
  const std::optional<std::int64_t> now_ns = read_source(thread, line.source());
  if (!now_ns) return std::nullopt;
  return to_stamp(*now_ns + line.offset_ns());
}

void start_clock(ThreadState& thread) noexcept {
  thread.last_stamp = to_stamp(wall_ns());
  thread.root.self.subtract(thread.last_stamp);
}

void anchor_clock(ThreadState& thread, ThreadSource source) noexcept {
  const std::int64_t last_ns = static_cast<std::int64_t>(thread.last_stamp) >> 1;
  thread.line.set(ThreadLine(source, last_ns - read_source(thread, source).value_or(0)));
  choose_fast_clock(thread);
}

void switch_sampling(ThreadState& thread, Stamp now) noexcept {
  Sum& self = thread.top.get()->node.get()->self;
  if (thread.has(sampled_clock)) {
    thread.flags ^= sampled_clock;
    self.subtract(now);
    for (Frame* frame = thread.top.get(); frame != thread.bottom; --frame) frame->mark(is_untimed);
  } else {
    self.add(now);
    thread.flags ^= sampled_clock;
  }
}

void follow_clock_setting(ThreadState& thread) noexcept {
  const Clock clock = clock_in_force();
  const Stamp now = take_stamp_slowly(thread);
  const ThreadSource source = clock == Clock::cpu ? ThreadSource::cpu : ThreadSource::wall;
  if ((clock == Clock::sampled) != thread.has(sampled_clock)) switch_sampling(thread, now);
  if (source != thread.line.get().source()) anchor_clock(thread, source);
  choose_fast_clock(thread);
  if (clock == Clock::sampled) ensure_sampler();
}

}  // namespace observatory::detail
