#include "recorder/clock/wall_clock.h"

#include <atomic>
#include <bit>
#include <cmath>
#include <limits>
#include <mutex>

#include "base/locks.h"
#include "platform/clocks.h"
#include "platform/cpu_counter.h"
#include "platform/dwarf_numbers.h"
#include "recorder/box/arena.h"
#include "recorder/clock/offset_clock.h"

namespace observatory::detail {
namespace {

enum class WallSource { steady, counter, manual };
using WallClock = OffsetClock<WallSource>;

constexpr std::int64_t never = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t sample_interval_ns = 10'000'000;
// A sample is within half of this of the truth, which over one interval is 0.01% at most.
constexpr std::int64_t widest_sample_ns = 1'000;
constexpr int attempts_per_sample = 5;
constexpr int pairs_per_switch = 3;
constexpr double rate_tolerance = 0.0002;
constexpr int max_samples = 100;
// Far more than NTP slews steady_clock by, plus the error in the rate of the counter.
constexpr std::int64_t max_drift_percent = 1;

constinit std::atomic<WallClock> wall_clock;
constinit std::atomic<std::uint64_t> counter_scale{0};  // Set once, before wall_clock names the counter.
constinit std::atomic<std::int64_t> next_sample_ns{never};
constinit std::atomic<bool> counter_wanted{false};
constinit std::atomic<bool> counter_chosen{false};  // Wanted, trusted and measurable.

// The wall time never reads below this, unless its source has stepped back.
constinit std::atomic<std::int64_t> floor_ns{std::numeric_limits<std::int64_t>::min()};
constinit std::atomic<std::uint64_t> unreported_steps{0};

/// Both clocks at one moment.
struct Sample {
  std::int64_t ns = 0;
  std::uint64_t ticks = 0;
};

// Under the clock lock.
constinit Sample last_sample;
constinit double last_rate = 0;
constinit int samples_taken = 0;
constinit int manual_clocks = 0;
// The wall time was at least `anchor_ns` when steady_clock read `anchor_steady_ns`.
constinit std::int64_t anchor_ns = 0;
constinit std::int64_t anchor_steady_ns = 0;

std::int64_t source_ns(WallSource source) noexcept {
  if (source == WallSource::manual) return 0;
  if (source == WallSource::steady) return monotonic_ns();
  return static_cast<std::int64_t>(ticks_to_ns(read_counter(), counter_scale.load(std::memory_order_relaxed)));
}

/// Under the clock lock, like the next three.
void set_wall_clock(WallClock clock) noexcept {
  wall_clock.store(clock, std::memory_order_release);  // Pairs with the acquires below.
  if (box::header == nullptr) return;
  box::header->counter_scale = counter_scale.load(std::memory_order_relaxed);
  box::header->wall_clock = std::bit_cast<std::uint64_t>(clock);
}

void set_anchor(WallClock clock) noexcept {
  anchor_ns = source_ns(clock.source()) + clock.offset_ns();
  anchor_steady_ns = monotonic_ns();
  floor_ns = anchor_ns - (clock.source() == WallSource::manual ? 0 : notable_step_ns);
}

/// If the source has fallen behind the time that has passed since the anchor, makes up the difference.
void undo_step_back() noexcept {
  WallClock clock = wall_clock.load(std::memory_order_relaxed);
  const bool manual = clock.source() == WallSource::manual;
  const std::int64_t passed_ns = manual ? 0 : monotonic_ns() - anchor_steady_ns;
  const std::int64_t behind_ns = anchor_ns + passed_ns - (source_ns(clock.source()) + clock.offset_ns());
  if (behind_ns > (manual ? 0 : notable_step_ns + passed_ns / 100 * max_drift_percent) ||
      behind_ns > passed_ns + notable_step_ns) {
    clock = WallClock(clock.source(), clock.offset_ns() + behind_ns);
    set_wall_clock(clock);
    if (behind_ns >= notable_step_ns) ++unreported_steps;
  }
  set_anchor(clock);
}

/// Moves to the source that the settings call for.
void follow_settings() noexcept {
  const bool measured = counter_scale.load(std::memory_order_relaxed) != 0;
  const WallSource real = counter_chosen && measured ? WallSource::counter : WallSource::steady;
  const WallSource source = manual_clocks > 0 ? WallSource::manual : real;
  WallClock old = wall_clock.load(std::memory_order_relaxed);
  if (source == old.source()) return;
  if (old.source() != WallSource::steady) undo_step_back();
  old = wall_clock.load(std::memory_order_relaxed);
  // Being descheduled between the two reads would shift the time, so the tightest of a few pairs is used.
  std::int64_t tightest = never;
  std::int64_t offset_ns = 0;
  for (int tries = 0; tries < pairs_per_switch; ++tries) {
    const std::int64_t before = monotonic_ns();
    const std::int64_t fresh = source_ns(source);
    const std::int64_t offset = source_ns(old.source()) + old.offset_ns() - fresh;
    const std::int64_t width = monotonic_ns() - before;
    // A manual clock starts from the latest moment, which no thread has passed yet.
    if (width < tightest || source == WallSource::manual) {
      tightest = width;
      offset_ns = offset;
    }
  }
  set_anchor(WallClock(source, offset_ns));
  set_wall_clock(WallClock(source, offset_ns));
}

std::optional<Sample> take_sample() noexcept {
  for (int tries = 0; tries < attempts_per_sample; ++tries) {
    const std::int64_t before = monotonic_ns();
    const std::uint64_t ticks = read_counter();
    const std::int64_t width = monotonic_ns() - before;
    if (width <= widest_sample_ns) return Sample{before + width / 2, ticks};
  }
  return std::nullopt;
}

/// Takes the rate once two intervals in a row agree on it, which one with a system suspend in it does not.
void measure_counter(std::int64_t now_ns) noexcept {
  const std::unique_lock lock(locks->clock, std::try_to_lock);
  if (!lock || now_ns < next_sample_ns) return;
  next_sample_ns = now_ns + sample_interval_ns;
  if (const std::optional<Sample> sample = take_sample()) {
    const bool usable = last_sample.ns != 0 && sample->ticks > last_sample.ticks;
    const double rate = usable ? static_cast<double>(sample->ns - last_sample.ns) /
                                     static_cast<double>(sample->ticks - last_sample.ticks)
                               : 0;
    const double scale = (rate + last_rate) / 2 * static_cast<double>(Wide{1} << scale_bits);
    if (rate > 0 && std::abs(rate - last_rate) <= rate * rate_tolerance && scale < 0x1p64) {
      counter_scale.store(static_cast<std::uint64_t>(scale), std::memory_order_relaxed);
      next_sample_ns = never;
      return follow_settings();
    }
    last_sample = *sample;
    last_rate = rate;
  }
  if (++samples_taken == max_samples) {
    next_sample_ns = never;
    counter_chosen = false;
  }
}

}  // namespace

std::int64_t wall_ns() noexcept {
  const WallClock clock = wall_clock.load(std::memory_order_acquire);
  const std::int64_t now = source_ns(clock.source());
  if (clock.source() == WallSource::steady && now >= next_sample_ns.load(std::memory_order_relaxed)) {
    measure_counter(now);
  }
  if (now + clock.offset_ns() >= floor_ns.load(std::memory_order_relaxed)) [[likely]]
    return now + clock.offset_ns();
  const std::lock_guard lock(locks->clock);
  undo_step_back();
  return anchor_ns;
}

std::uint64_t check_wall_clock() noexcept {
  const std::lock_guard lock(locks->clock);
  if (wall_clock.load(std::memory_order_relaxed).source() != WallSource::steady) undo_step_back();
  return unreported_steps.exchange(0);
}

std::optional<CounterConversion> counter_conversion() noexcept {
  const WallClock clock = wall_clock.load(std::memory_order_acquire);
  if (clock.source() == WallSource::manual && counter_wanted) return CounterConversion{0, clock.offset_ns()};
  if (clock.source() != WallSource::counter) return std::nullopt;
  return CounterConversion{counter_scale.load(std::memory_order_relaxed), clock.offset_ns()};
}

void prefer_counter(bool wanted) noexcept {
  const bool trusted = wanted && counter_is_trusted();
  const std::lock_guard lock(locks->clock);
  counter_wanted = wanted;
  counter_chosen = trusted && samples_taken < max_samples;
  next_sample_ns = counter_chosen && counter_scale == 0 ? 0 : never;
  follow_settings();
}

std::string_view wall_clock_name() noexcept {
  if (clock_is_manual()) return "manual";
  return counter_chosen ? "tsc" : "steady";
}

void start_manual_clock() noexcept {
  const std::lock_guard lock(locks->clock);
  ++manual_clocks;
  follow_settings();
}

void stop_manual_clock() noexcept {
  const std::lock_guard lock(locks->clock);
  --manual_clocks;
  follow_settings();
}

void advance_manual_clock(std::int64_t step_ns) noexcept {
  const std::lock_guard lock(locks->clock);
  const WallClock old = wall_clock.load(std::memory_order_relaxed);
  set_wall_clock(WallClock(old.source(), old.offset_ns() + step_ns));
  if (step_ns > 0 && old.source() == WallSource::manual) floor_ns = anchor_ns += step_ns;
}

bool clock_is_manual() noexcept { return wall_clock.load(std::memory_order_relaxed).source() == WallSource::manual; }

}  // namespace observatory::detail
