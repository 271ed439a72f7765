#include "features/cpu_split/stretches.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "base/hash_index.h"
#include "base/locks.h"
#include "features/cpu_split/off_cpu_meter.h"
#include "platform/scheduler.h"
#include "platform/this_thread.h"
#include "recorder/observers.h"
#include "recorder/process_state.h"
#include "recorder/thread_clock.h"
#include "recorder/thread_list.h"

namespace observatory::detail {
namespace {

// A stretch below the first bound has no room for a wait, and one past the last is always measured. Of those between,
// as many are measured as the budget allows. The others are taken to be like their phase's measured ones of that
// length.
constexpr std::array<std::uint64_t, 5> stretch_bounds_ns{6'000, 50'000, 400'000, 3'000'000, always_measured_stretch_ns};
// From this length on, a read is too cheap to save unless the phase is one that blocks.
constexpr std::uint64_t long_stretch_ns = stretch_bounds_ns[2];
constexpr float least_blocking_share = 0.25F;
constexpr float fewest_measured_stretches = 8;
constexpr float measured_stretch_fade = 63.0F / 64;
// After this many, a phase has changed its ways, and what was learnt of it is dropped.
constexpr int most_surprises = 8;

// A thread earns reads by computing, and slowly by waiting too. One takes about a microsecond.
constexpr std::int64_t earned_ns_per_read = 300'000;
constexpr std::int64_t wall_ns_per_earned_ns = 50;
constexpr std::int64_t most_reads_saved_up = 64;
constexpr std::uint64_t most_reads_per_rest = 8;
constexpr std::int64_t reads_per_delay_read = 8;

// Below this, a difference between the two clocks is the jitter of reading them.
constexpr std::uint64_t least_wait_ns = 1'500;
// The run delay is in a file, so it is read once for this much waiting.
constexpr std::uint64_t slept_ns_per_delay_read = 1'000'000;
// The run delay leaves out a wait for a core that is still going on. This allows for one.
constexpr std::uint64_t unreported_delay_ns = 100'000'000;
constexpr int max_stretch_rounds = 3;
constexpr std::int64_t longest_reading_ns = 500'000;

std::uint64_t growth(std::int64_t from, std::int64_t to, std::uint64_t most) noexcept {
  return to > from ? std::min(static_cast<std::uint64_t>(to - from), most) : 0;
}

void advance(Cell<std::int64_t>& figure, std::uint64_t ns) noexcept {
  figure.publish(figure.get() + static_cast<std::int64_t>(ns));
}

std::uint64_t part_of_ns(std::uint64_t ns, float share) noexcept {
  return std::min(ns, static_cast<std::uint64_t>(static_cast<double>(ns) * share));
}

/// A thread's time off the CPU, less the part while `cpu` was switched off.
std::int64_t profiled_off_cpu_ns(const OffCpuMeter& meter, std::int64_t now_ns, std::int64_t cpu_ns) noexcept {
  return meter.profiled_off_cpu.of(now_ns - cpu_ns);
}

/// The same for its waits for a core. Nothing if the kernel does not say.
std::optional<std::int64_t> profiled_run_delay_ns(const ThreadState& thread, const OffCpuMeter& meter) noexcept {
  const std::optional<std::int64_t> ns = read_run_delay_ns(thread.id);
  return ns ? std::optional(meter.profiled_run_delay.of(*ns)) : std::nullopt;
}

Stamp stamp_after(const ThreadState& thread, Stamp earlier) noexcept {
  return std::max(earlier, peek_stamp(thread).value_or(earlier));
}

/// Whether the budget allows a read now. Reads come in runs, since one tells of a single stretch only after another,
/// and rests are of random length, so that they keep step with no loop.
bool take_read(OffCpuMeter& meter, std::int64_t now_ns, std::int64_t off_cpu_ns) noexcept {
  const std::int64_t earned_ns = now_ns - off_cpu_ns + now_ns / wall_ns_per_earned_ns;
  if (earned_ns < meter.resting_until_ns) return false;
  std::int64_t& paid_ns = meter.reads_paid_until_ns;
  paid_ns = std::max(paid_ns, earned_ns - most_reads_saved_up * earned_ns_per_read) + earned_ns_per_read;
  if (paid_ns > earned_ns) {
    const auto reads = static_cast<std::int64_t>(3 + mix(0, static_cast<std::uint64_t>(now_ns)) % most_reads_per_rest);
    meter.resting_until_ns = paid_ns + reads * earned_ns_per_read;
  }
  return true;
}

/// Estimates have taken `missed_ns` of waiting for computing. What that earned stays earned: else each run would end at
/// its first read, and the estimates would never be corrected.
void keep_earned_reads(OffCpuMeter& meter, std::uint64_t missed_ns) noexcept {
  meter.reads_paid_until_ns -= static_cast<std::int64_t>(missed_ns);
  meter.resting_until_ns -= static_cast<std::int64_t>(missed_ns);
}

/// Threads: the owner, which has one whenever a stretch is notable.
OffCpuMeter& meter_of(const ThreadState& thread) noexcept { return *thread.parts.find<OffCpuMeter>(); }

/// If the kernel stops saying, as under a filter of system calls, later waits are unexplained.
std::uint64_t own_sleeps() noexcept {
  const std::optional<std::uint64_t> sleeps = kernel_counts_sleeps ? read_own_sleeps() : std::nullopt;
  if (!sleeps) kernel_counts_sleeps = false;
  return sleeps.value_or(0);
}

/// A wait without a sleep is all preemption. One with a sleep has some too, while the woken thread lacks a core.
OffCpuTime split_wait(ThreadState& thread, std::uint64_t ns) noexcept {
  OffCpuMeter& meter = meter_of(thread);
  const std::uint64_t sleeps = own_sleeps();
  if (!kernel_counts_sleeps) return {.unexplained_ns = ns};
  if (sleeps == meter.sleeps.get()) {
    advance(meter.run_delay_ns, ns);
    return {.preempted_ns = ns};
  }
  meter.sleeps.publish(sleeps);
  meter.slept_ns += ns;
  if (meter.slept_ns >= slept_ns_per_delay_read) {
    const std::optional<std::int64_t> reading = profiled_run_delay_ns(thread, meter);
    const std::int64_t delay_ns = reading.value_or(meter.run_delay_ns.get());
    meter.has_run_delay = reading.has_value();
    const std::uint64_t slept_ns = std::exchange(meter.slept_ns, 0);
    meter.delay_share =
        static_cast<float>(growth(meter.run_delay_ns.get(), delay_ns, slept_ns)) / static_cast<float>(slept_ns);
    meter.run_delay_ns.publish(delay_ns);
    meter.reads_paid_until_ns += reads_per_delay_read * earned_ns_per_read;
  }
  if (!meter.has_run_delay) return {.unexplained_ns = ns};
  const std::uint64_t preempted_ns = part_of_ns(ns, meter.delay_share);
  return {ns - preempted_ns, preempted_ns};
}

/// The same after estimates, whose sleeps and errors are in what the kernel reports.
OffCpuTime split_wait_after(ThreadState& thread, const EstimatedStretches& estimated, std::uint64_t ns) noexcept {
  OffCpuMeter& meter = meter_of(thread);
  const std::uint64_t sleeps = own_sleeps();
  const auto new_sleeps = static_cast<float>(sleeps - meter.sleeps.get());
  if (ns < least_wait_ns) {
    meter.sleeps.publish(sleeps);
    return {};
  }
  if (!kernel_counts_sleeps || new_sleeps == 0 || new_sleeps > estimated.sleeps + 0.5F) return split_wait(thread, ns);
  const std::uint64_t preempted_ns =
      ns < stretch_bounds_ns[1]
          ? 0
          : growth(meter.run_delay_ns.get(), profiled_run_delay_ns(thread, meter).value_or(0), ns);
  // Neither a wait for a core nor an error explains it, so one of those sleeps was this stretch's.
  if (ns - preempted_ns > estimated.computing_ns + ns / 2) return split_wait(thread, ns);
  meter.sleeps.publish(sleeps);
  advance(meter.run_delay_ns, preempted_ns);
  return {.preempted_ns = preempted_ns};
}

std::size_t depth_of(const ThreadState& thread) noexcept {
  return static_cast<std::size_t>(thread.top.get() - thread.bottom);
}

void charge_open_calls(ThreadState& thread, OffCpuTime wait) noexcept {
  OffCpuMeter& meter = meter_of(thread);
  for (std::size_t depth = std::min(depth_of(thread), meter.call_starts.size() - 1); depth > 0; --depth) {
    const Token token = thread.bottom[depth].bare_token();
    if (meter.call_starts[depth].token == token) break;
    meter.call_starts[depth] = {token, meter.charged};
  }
  meter.charged = meter.charged + wait;
  if (thread.observers.empty()) return;
  log_in_spare_room(thread, LogEvent::off_cpu, wait.blocked_ns, wait.preempted_ns, wait.unexplained_ns);
}

/// After the meter has moved, so that a reader never counts a wait both here and as running.
void charge_wait(ThreadState& thread, Node& node, OffCpuTime wait) noexcept {
  if (wait.ns() == 0) return;
  charge_open_calls(thread, wait);
  OffCpuCells* cells = node.try_ensure_part<OffCpuCells>();
  if (cells == nullptr) return;
  cells->blocked_ns.publish(cells->blocked_ns.get() + wait.blocked_ns);
  cells->preempted_ns.publish(cells->preempted_ns.get() + wait.preempted_ns);
  cells->unexplained_ns.publish(cells->unexplained_ns.get() + wait.unexplained_ns);
}

/// Null if the stretch is past the last bound.
MeasuredStretches* stretches_like(OffCpuCells* cells, std::uint64_t stretch_ns) noexcept {
  std::size_t index = 0;
  while (index + 1 < stretch_bounds_ns.size() && stretch_ns >= stretch_bounds_ns[index + 1]) ++index;
  return cells == nullptr || index + 1 == stretch_bounds_ns.size() ? nullptr : &cells->by_length[index];
}

bool may_estimate(const MeasuredStretches* like, std::uint64_t stretch_ns) noexcept {
  return like != nullptr && like->count >= fewest_measured_stretches &&
         (stretch_ns < long_stretch_ns || like->blocked_ns >= least_blocking_share * like->ns);
}

OffCpuTime estimate_wait(const MeasuredStretches& like, std::uint64_t stretch_ns) noexcept {
  return {part_of_ns(stretch_ns, like.blocked_ns / like.ns), part_of_ns(stretch_ns, like.preempted_ns / like.ns),
          part_of_ns(stretch_ns, like.unexplained_ns / like.ns)};
}

/// Charges the stretch that ends `now` with the waits of those `like` it, unless the budget allows a read.
bool try_estimate(ThreadState& thread, Node& node, const MeasuredStretches& like, Stamp now) noexcept {
  OffCpuMeter& meter = meter_of(thread);
  const std::uint64_t stretch_ns = ns_between(thread.last_stamp.get(), now);
  const OffCpuTime wait = estimate_wait(like, stretch_ns);
  // If this wait earned reads, they would all fall at the ends of waits, and other phases would never be measured.
  if (take_read(meter, thread.wall_ns_at(now), meter.off_cpu_ns.get() + static_cast<std::int64_t>(wait.ns())))
    return false;
  EstimatedStretches& estimated = meter.estimated ? *meter.estimated : meter.estimated.emplace();
  estimated.sleeps += like.sleeps / like.count;
  estimated.computing_ns += stretch_ns - std::min(stretch_ns, wait.ns());
  meter.slept_ns += wait.ns();
  advance(meter.off_cpu_ns, wait.ns());
  charge_wait(thread, node, wait);
  return true;
}

void learn_from_stretch(MeasuredStretches& like, std::uint64_t stretch_ns, OffCpuTime wait, float sleeps) noexcept {
  const std::uint64_t expected_ns = like.count == 0 ? wait.ns() : estimate_wait(like, stretch_ns).ns();
  if (wait.ns() > expected_ns + stretch_ns / 4) {
    like.surprises = std::max(like.surprises, 0) + 1;
  } else {
    like.surprises = wait.ns() + stretch_ns / 4 < expected_ns ? std::min(like.surprises, 0) - 1 : 0;
  }
  if (std::abs(like.surprises) == most_surprises) like = {};
  const auto add = [](float& sum, auto more) { sum = sum * measured_stretch_fade + static_cast<float>(more); };
  add(like.count, 1);
  add(like.ns, stretch_ns);
  add(like.blocked_ns, wait.blocked_ns);
  add(like.preempted_ns, wait.preempted_ns);
  add(like.unexplained_ns, wait.unexplained_ns);
  add(like.sleeps, sleeps);
}

/// Splits `wait_ns`, which the CPU clock has just shown for a stretch that is `like` others.
OffCpuTime measure_wait(ThreadState& thread, MeasuredStretches* like, std::uint64_t stretch_ns,
                        std::uint64_t wait_ns) noexcept {
  OffCpuMeter& meter = meter_of(thread);
  const std::optional<EstimatedStretches> estimated = std::exchange(meter.estimated, std::nullopt);
  const std::uint64_t sleeps_before = meter.sleeps.get();
  OffCpuTime wait;
  // The errors of the estimates are in this wait too, so another estimate is the better figure.
  if (estimated && may_estimate(like, stretch_ns)) {
    meter.sleeps.publish(own_sleeps());
    wait = estimate_wait(*like, stretch_ns);
    meter.slept_ns += wait.ns();
    return wait;
  }
  if (estimated) {
    wait = split_wait_after(thread, *estimated, wait_ns);
  } else if (wait_ns >= least_wait_ns) {
    wait = split_wait(thread, wait_ns);
  }
  const float sleeps = static_cast<float>(meter.sleeps.get() - sleeps_before) - (estimated ? estimated->sleeps : 0);
  // A sleep counts even if all of its wait went to the run delay: one that estimates miss is blamed on the next phase.
  const bool slept = estimated ? wait.blocked_ns != 0 : sleeps != 0;
  if (like != nullptr) learn_from_stretch(*like, stretch_ns, wait, slept ? std::max(sleeps, 1.0F) : 0);
  return wait;
}

/// Only wall time has waits in it, and only a clock that is read has stretches.
bool clock_has_waits() noexcept {
  const Clock clock = process_state.clock;
  return !clock_is_manual() && (clock == Clock::tsc || clock == Clock::steady);
}

bool wants_off_cpu_meter() noexcept { return cpu_switch.is_on() && clock_has_waits(); }

void start_off_cpu_meter(const ThreadState& thread, OffCpuMeter& meter) noexcept {
  if (meter.is_started.read() || !wants_off_cpu_meter()) return;
  const ThreadStatus status = read_thread_status(thread.id).value_or(ThreadStatus{});
  const std::optional<std::int64_t> delay_ns = profiled_run_delay_ns(thread, meter);
  const std::optional<std::int64_t> cpu_ns = read_cpu_ns(thread.cpu_clock);
  const std::int64_t now_ns = wall_ns();
  const std::lock_guard lock(locks->thread_list);
  if (meter.is_started.get() || !cpu_ns) return;
  meter.off_cpu_ns.set(profiled_off_cpu_ns(meter, now_ns, *cpu_ns));
  meter.run_delay_ns.set(delay_ns.value_or(0));
  meter.has_run_delay = delay_ns.has_value();
  meter.reads_paid_until_ns = meter.resting_until_ns = INT64_MIN;
  meter.sleeps.set(status.sleeps - (status.runnable ? 0 : 1));  // A sleep that is going on is still to be charged.
  meter.on_since_ns.set(now_ns);
  meter.is_started.publish(true);
}

/// Charges the innermost phase with its waits since its thread's last stamp. Gives a stamp from after that work, so
/// that a short phase which follows does not pay for it.
Stamp end_stretch(ThreadState& thread, Stamp now) noexcept {
  OffCpuMeter& meter = meter_of(thread);
  Node& node = *thread.top.get()->node.get();
  Stamp from = thread.last_stamp.get();
  const MeasuredStretches* known = stretches_like(node.parts.find<OffCpuCells>(), ns_between(from, now));
  if (may_estimate(known, ns_between(from, now)) && try_estimate(thread, node, *known, now)) return now;
  // A thread is often preempted as a system call returns, so those of one round may leave a wait for another.
  // Stretches that are not measured have no such wait, so nothing is learnt from it.
  for (int round = 0; round < max_stretch_rounds; ++round) {
    const std::int64_t cpu_ns = read_cpu_ns(thread.cpu_clock).value_or(0);
    // The call's start takes longer with cold caches, so the stamp after it is the closer one, unless it had a wait.
    const Stamp after = stamp_after(thread, now);
    const bool had_wait = ns_between(now, after) >= stretch_bounds_ns[1];
    // The run delay would have that wait in it, so a long stretch takes it in and is read again.
    const bool starts_over = had_wait && round == 0 && ns_between(from, now) >= always_measured_stretch_ns;
    if (!had_wait || starts_over) now = after;
    if (starts_over) continue;
    const std::uint64_t stretch_ns = ns_between(from, now);
    const std::int64_t off_cpu_ns = profiled_off_cpu_ns(meter, thread.wall_ns_at(now), cpu_ns);
    const std::uint64_t found_ns = growth(meter.off_cpu_ns.get(), off_cpu_ns, INT64_MAX);
    const bool follows_estimates = meter.estimated.has_value();
    meter.off_cpu_ns.publish(off_cpu_ns);
    MeasuredStretches* like = round == 0 ? stretches_like(node.try_ensure_part<OffCpuCells>(), stretch_ns) : nullptr;
    const OffCpuTime wait = measure_wait(thread, like, stretch_ns, std::min(found_ns, stretch_ns));
    charge_wait(thread, node, wait);
    if (follows_estimates) keep_earned_reads(meter, found_ns - std::min(found_ns, wait.ns()));
    from = std::exchange(now, stamp_after(thread, now));
    if (ns_between(from, now) < stretch_bounds_ns[1]) break;
  }
  return now;
}

std::optional<OffCpuTime> read_running_wait(const ThreadState& thread, const OffCpuMeter& meter,
                                            std::int64_t now_ns) noexcept {
  const std::int64_t accounted_ns = meter.off_cpu_ns.read();
  const std::optional<std::int64_t> cpu_ns = read_cpu_ns(thread.cpu_clock);
  if (!cpu_ns) return std::nullopt;
  const std::uint64_t ns = growth(accounted_ns, profiled_off_cpu_ns(meter, now_ns, *cpu_ns), UINT64_MAX);
  const bool can_explain = ns >= slept_ns_per_delay_read && kernel_counts_sleeps;
  OffCpuTime wait;
  if (const std::optional<ThreadStatus> status = can_explain ? read_thread_status(thread.id) : std::nullopt) {
    wait.preempted_ns = ns;
    if (status->sleeps != meter.sleeps.read()) {
      const bool lacks_a_core = status->runnable && read_cpu_ns(thread.cpu_clock) == cpu_ns;
      const std::optional<std::int64_t> delay_ns = profiled_run_delay_ns(thread, meter);
      wait.preempted_ns = growth(meter.run_delay_ns.read(), delay_ns.value_or(0), ns);
      wait.blocked_ns = delay_ns ? ns - wait.preempted_ns : 0;
      if (lacks_a_core) wait.blocked_ns -= std::min(wait.blocked_ns, unreported_delay_ns);
    }
  }
  wait.unexplained_ns = ns - wait.ns();
  return wait;
}

}  // namespace

void apply_cpu_switch(const ThreadState& thread, OffCpuMeter& meter) noexcept {
  const bool is_paused = meter.profiled_off_cpu.is_paused();
  if (cpu_switch.is_on() ? is_paused : !is_paused && meter.is_started.read()) {
    meter.profiled_run_delay.toggle(read_run_delay_ns(thread.id).value_or(0));
    const std::int64_t cpu_ns = read_cpu_ns(thread.cpu_clock).value_or(0);
    const std::int64_t now_ns = wall_ns();
    if (is_paused) meter.on_since_ns.set(now_ns);
    meter.profiled_off_cpu.toggle(now_ns - cpu_ns);
  }
  start_off_cpu_meter(thread, meter);
}

void adopt_off_cpu_meter(ThreadState& thread, const OffCpuMeter& meter) noexcept {
  const bool has_waits = thread.clock.get().source() == ThreadSource::wall && !thread.has(sampled_clock);
  thread.end_notable_stretch = end_stretch;
  thread.notable_stretch =
      meter.is_started.read() && has_waits ? HalfNs::from_ns(stretch_bounds_ns[0]) : only_steps_back;
}

void follow_cpu_switch(ThreadState& thread, OffCpuMeter& meter) noexcept {
  if (wants_off_cpu_meter()) {
    start_off_cpu_meter(thread, meter);
  } else if (meter.is_started.get()) {
    const std::lock_guard lock(locks->thread_list);
    meter.is_started.set(false);
    meter.estimated.reset();
  }
  adopt_off_cpu_meter(thread, meter);
}

CallSplit split_of_innermost_call(const ThreadState& thread, const OffCpuMeter& meter, Stamp now) noexcept {
  const Frame& frame = *thread.top.get();
  const bool is_metered = cpu_switch.is_on() && meter.is_started.read() && clock_has_waits() &&
                          !frame.has(was_suspended | is_untimed | has_wall_start) &&
                          meter.on_since_ns.get() <= thread.wall_ns_at(frame.started());
  if (!is_metered || depth_of(thread) >= meter.call_starts.size()) return {};
  const OffCpuMeter::CallStart& start = meter.call_starts[depth_of(thread)];
  const OffCpuTime before = start.token == frame.bare_token() ? start.charged : meter.charged;
  const std::uint64_t ns = frame.open_ns(now);
  return {ns - std::min(ns, meter.charged.ns() - before.ns()), meter.charged.blocked_ns - before.blocked_ns,
          meter.charged.preempted_ns - before.preempted_ns};
}

std::optional<OffCpuTime> running_off_cpu_time(const ThreadState& thread, const OffCpuMeter& meter,
                                               Stamp since) noexcept {
  if (thread.clock.get().source() != ThreadSource::wall || clock_is_manual()) return OffCpuTime{};
  std::optional<OffCpuTime> wait;
  // A reader that loses its core between two of the kernel's figures may find that wait in only one of them.
  for (int round = 0; round < max_stretch_rounds; ++round) {
    const std::int64_t now_ns = wall_ns();
    wait = read_running_wait(thread, meter, now_ns);
    if (wall_ns() - now_ns < longest_reading_ns) break;
  }
  if (is_in_transition(thread) || thread.last_stamp.read().bits != since.bits) return std::nullopt;
  return wait;
}

}  // namespace observatory::detail
