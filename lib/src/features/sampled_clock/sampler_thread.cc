#include "features/sampled_clock/sampler_thread.h"

#include "base/hash_index.h"
#include "features/sampled_clock/sampler.h"
#include "platform/quiet_thread.h"
#include "recorder/clock/wall_clock.h"
#include "recorder/last_thread.h"
#include "recorder/registry/problems.h"
#include "recorder/suppress_recording.h"
#include "recorder/thread_list.h"

namespace observatory::detail {
namespace {

// Pauses are spread evenly over this range, so that work with a period of its own is not always met at one point.
constexpr long shortest_pause_ns = 450'000;
constexpr long pause_spread_ns = 1'000'000;
// It lingers, so that short-lived threads do not each start one, and then ends, so that it keeps no process alive.
constexpr int max_idle_samples = 200;
constexpr std::uint64_t samples_per_cost_reading = 16;

constinit std::atomic<bool> sampler_runs{false};
constinit std::atomic<std::uint64_t> sampler_cpu_ns{0};

bool is_sampler_needed() noexcept {
  bool needed = false;
  all_threads.for_each(
      [&](const ThreadState& thread) { needed = needed || (follows_sampled_clock(thread) && still_runs(thread)); });
  return needed;
}

/// A thread sets its flag and then looks at `sampler_runs`; this does the reverse. So one of them goes on sampling.
bool try_stop_sampling() noexcept {
  sampler_runs = false;
  return !is_sampler_needed() || sampler_runs.exchange(true);
}

void run_sampler() noexcept {
  ThreadCells* const unattached = std::exchange(obs_detail_this_thread, suppressed_thread);
  std::int64_t last_ns = wall_ns();
  std::int64_t counted_cpu_ns = 0;
  std::uint64_t busy_samples = 0;
  auto random = static_cast<std::uint64_t>(last_ns);
  for (int idle_samples = 0; idle_samples < max_idle_samples || !try_stop_sampling();) {
    random = mix(random, 1);
    std::this_thread::sleep_for(
        std::chrono::nanoseconds(shortest_pause_ns + static_cast<long>(random % pause_spread_ns)));
    const bool busy = unless_out_of_memory(true, [&] { return sample_threads(last_ns); });
    if (random % samples_per_cost_reading == 0) {
      const std::int64_t cpu_ns = read_cpu_ns(own_cpu_clock()).value_or(counted_cpu_ns);
      sampler_cpu_ns += static_cast<std::uint64_t>(cpu_ns - std::exchange(counted_cpu_ns, cpu_ns));
    }
    idle_samples = busy ? 0 : idle_samples + 1;
    // A thread that ended without telling us would keep it busy for ever.
    if (busy && ++busy_samples % max_idle_samples == 0 && !is_sampler_needed()) idle_samples = max_idle_samples;
  }
  // If every other thread ends first, the host's exit handlers and the report run here.
  starts_no_threads = true;
  obs_detail_this_thread = unattached;
}

}  // namespace

void start_sampler() noexcept {
  if (starts_no_threads || sampler_runs.exchange(true)) return;
  try {
    start_quiet_thread("obs-sampler", run_sampler).detach();
  } catch (...) {
    sampler_runs = false;
    record_problem(ProblemKind::sampler_failed);
  }
}

std::uint64_t sampler_cost_ns() noexcept { return sampler_cpu_ns; }

void forget_sampler() noexcept {
  sampler_runs = false;
  sampler_cpu_ns = 0;
}

}  // namespace observatory::detail
