#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "platform/clocks.h"

namespace observatory::detail {

/// Shares one thread's CPU time among its samples, while it has a perf event and a timer that fires at every tick.
///
/// The event's signals stand for the time in the program, and the periods in which it was silent tell how much was in
/// the kernel. That goes to the ticks which fell there, and what they do not account for is unplaced. A loop in step
/// with the ticks therefore cannot change its sum. Threads: that one, in the signal's handler.
class SampleWeights {
 public:
  struct Weights {
    std::int64_t here_ns = 0;      ///< For the interrupted stack.
    std::int64_t unplaced_ns = 0;  ///< In the kernel, where no signal has met it.
  };

  SampleWeights() noexcept = default;
  SampleWeights(std::int64_t period_ns, std::int64_t tick_ns, std::int64_t cpu_ns) noexcept
      : period_ns_(period_ns), slack_ns_(slack_steps * std::max(period_ns, tick_ns)), counted_ns_(cpu_ns) {}

  Weights at_event(std::int64_t cpu_ns) noexcept {
    // This signal's own period is no miss, though it comes a little early or late.
    count_misses_until(cpu_ns - period_ns_ / 2);
    return {cpu_ns - std::exchange(counted_ns_, cpu_ns), take_excess()};
  }

  /// Whether the tick that has made the thread's time `now` fell in the kernel.
  bool is_kernel_tick(TickedTime now) noexcept {
    const TickedTime before = std::exchange(ticked_, now);
    const std::int64_t kernel_ns = now.kernel_ns - before.kernel_ns;
    const bool is_first = before.user_ns == 0 && before.kernel_ns == 0;
    if (is_first || kernel_ns <= 0 || kernel_ns < now.user_ns - before.user_ns) return false;
    ticked_kernel_ns_ += kernel_ns;
    return true;
  }

  Weights at_kernel_tick(std::int64_t cpu_ns) noexcept {
    count_misses_until(cpu_ns);
    const std::int64_t ticked_ns = ticked_kernel_ns_ < period_ns_ ? 0 : std::exchange(ticked_kernel_ns_, 0);
    const std::int64_t here_ns = std::min(ticked_ns, owed_ns_ + slack_ns_);
    owed_ns_ -= here_ns;
    return {here_ns, take_excess()};
  }

 private:
  // Ticks and misses differ by chance. Within this much the ticks are believed, since they are fair to each stack.
  static constexpr std::int64_t slack_steps = 6;

  void count_misses_until(std::int64_t cpu_ns) noexcept {
    const std::int64_t missed_ns = std::max<std::int64_t>(cpu_ns - counted_ns_, 0) / period_ns_ * period_ns_;
    counted_ns_ += missed_ns;
    owed_ns_ += missed_ns;
  }

  std::int64_t take_excess() noexcept {
    const std::int64_t ns = std::max<std::int64_t>(owed_ns_ - slack_ns_, 0);
    owed_ns_ -= ns;
    return ns;
  }

  std::int64_t period_ns_ = 1;
  std::int64_t slack_ns_ = 0;
  std::int64_t counted_ns_ = 0;  // The thread's CPU time at the end of the event's last period.
  std::int64_t owed_ns_ = 0;     // Missed by the event, and given to no sample.
  std::int64_t ticked_kernel_ns_ = 0;
  TickedTime ticked_;
};

}  // namespace observatory::detail
