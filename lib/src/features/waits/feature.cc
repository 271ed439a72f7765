// What blocked threads wait for. A thread of the library's asks the kernel, so no signal reaches them.
#include <algorithm>
#include <array>
#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "base/hash_index.h"
#include "features/waits/wait_sampler.h"
#include "platform/own_descriptors.h"
#include "recorder/feature.h"
#include "recorder/per_process.h"
#include "recorder/periodic_thread.h"
#include "recorder/profiling_switch.h"
#include "recorder/stacks/attach_by_path.h"
#include "recorder/stacks/has_profiler.h"
#include "recorder/stacks/span_samples.h"
#include "recorder/suppress_recording.h"

namespace observatory::detail {
namespace {

// Rounds are this far apart on average, or further where they would take more than one part in so many of a core.
constexpr std::int64_t shortest_period_ns = 10'000'000;
constexpr std::int64_t longest_period_ns = 1'000'000'000;
constexpr std::int64_t parts_of_a_core = 300;
// A longer gap, as while symbols are read, says little about the wait that is found at its end.
constexpr std::int64_t most_periods_charged = 5;
constexpr std::int64_t turn_of_rounds_ns = 250'000'000;

constinit ProfilingSwitch waits_switch;
constinit PerProcess<WaitSampler> wait_sampler;  // Under the slow features' lock.

void take_rounds() noexcept;
constinit PeriodicThread wait_thread(
    "obs-waits", []() noexcept { with_own_descriptors(take_rounds); }, PeriodicThread::Serves::every_thread);

bool kernel_tells_of_waits() {
  const char* refusal = refusal_of_blocked_calls();
  return refusal == nullptr || decline_profiling(std::string("Waits are not sampled: ") + refusal,
                                                 "After a change of user, call prctl(PR_SET_DUMPABLE, 1).");
}

void take_round(std::int64_t period_ns) {
  {
    // A walk needs that list, and must not wait for it under the lock that snapshots need.
    const std::lock_guard loader_lock(locks->loader);
    await_module_list();
  }
  std::unique_lock lock(locks->slow_features);
  if (wait_sampler.get().take_round(most_periods_charged * period_ns)) return;
  lock.unlock();
  const std::lock_guard settings_lock(locks->settings);
  if (!waits_switch.is_on() || kernel_tells_of_waits()) return;
  waits_switch.set(false);
  wait_thread.stop();
}

void take_rounds() noexcept {
  const SuppressRecording suppress;
  const CpuClock clock = own_cpu_clock();
  // The cheapest of the last few rounds sets the pace, since the first look at a thread or a module is costly.
  static OBS_DETAIL_TLS std::array<std::int64_t, 3> costs_ns{};
  try_allocating([&] {
    std::int64_t cpu_ns = read_cpu_ns(clock).value_or(0);
    for (const std::int64_t end_ns = monotonic_ns() + turn_of_rounds_ns;
         waits_switch.is_on() && monotonic_ns() < end_ns;) {
      const std::int64_t period_ns =
          std::clamp(parts_of_a_core * std::ranges::min(costs_ns), shortest_period_ns, longest_period_ns);
      // At random, so that rounds keep step with no loop.
      const auto random = static_cast<std::int64_t>(mix(0, static_cast<std::uint64_t>(monotonic_ns())) >> 1U);
      std::this_thread::sleep_for(std::chrono::nanoseconds(period_ns / 2 + random % period_ns));
      if (waits_switch.is_on()) take_round(period_ns);
      const std::int64_t now_ns = read_cpu_ns(clock).value_or(0);
      costs_ns = {costs_ns[1], costs_ns[2], now_ns - std::exchange(cpu_ns, now_ns)};
    }
    const std::lock_guard lock(locks->slow_features);
    if (!waits_switch.is_on()) wait_sampler.get().forget_threads();
    serve_claims();
  });
  // A thread's first record may have asked for it just as the switch went off.
  const std::lock_guard lock(locks->settings);
  if (!waits_switch.is_on()) wait_thread.stop();
}

void start_wait_thread() noexcept {
  if (!waits_switch.is_on() || wait_thread.start(std::chrono::milliseconds(0))) return;
  record_problem(ProblemKind::thread_failed, "obs-waits", "waits are not sampled");
}

class WaitsReader final : public FeatureReader {
 public:
  explicit WaitsReader(const SnapshotRequest& request) : options_(request.options) {
    if (request.is_baseline) waits_ = read_waits();
  }

  void complete(Collected& all) override {
    profiled_ns_ = waits_switch.time_on_ns(all.times.elapsed_ns);
    if (!options_.thread) all.times.waits_profiled_ns = profiled_ns_;
  }

  void fill_sums(Snapshot& snapshot) override {
    if (options_.thread || profiled_ns_ == 0) return;
    WaitsByPath waits = waits_ ? std::move(*waits_) : read_waits();
    attach_by_path(snapshot, waits, &PhaseStats::waits, snapshot.outside_waits);
  }

  void fill_lists(Snapshot& snapshot, const Collected& /*all*/) override {
    if (!waits_switch.is_on()) return;
    const std::lock_guard lock(locks->slow_features);
    wait_sampler.get().add_present_waits(snapshot.threads);
  }

 private:
  static WaitsByPath read_waits() {
    const std::lock_guard lock(locks->slow_features);
    wait_sampler.get().remember_ended_waits();
    return wait_sampler.get().table().list();
  }

  const SnapshotOptions& options_;
  double profiled_ns_ = 0;
  std::optional<WaitsByPath> waits_;
};

// NOLINTNEXTLINE(cppcoreguidelines-virtual-class-destructor): it is final, and never destroyed.
class WaitsFeature final : public Feature {
 public:
  void apply_setting(Setting changed) const override {
    if (changed != Setting::profiling) return;
    waits_switch.set(compiled_in && process_state.wanted_profiling.waits && has_profiler_for(&Profiling::waits) &&
                     kernel_tells_of_waits());
    if (!waits_switch.is_on()) return wait_thread.stop();
    expect_samples();
    start_wait_thread();
  }

  void keep_linked(Profiling& switches) const noexcept override {
    if (&obs_detail_profiler == nullptr) switches.waits = false;
  }

  /// The child has no sampler until it records.
  void restart_in_child() const noexcept override {
    waits_switch.restart_in_child();
    wait_thread.forget();
  }

  void follow_settings(ThreadState& /*thread*/) const noexcept override { start_wait_thread(); }

  [[nodiscard]] std::unique_ptr<FeatureReader> make_reader(const SnapshotRequest& request) const override {
    return request.options.functions ? std::make_unique<WaitsReader>(request) : nullptr;
  }
};

}  // namespace

const Feature& waits_feature() noexcept {
  static constexpr WaitsFeature feature{};
  return feature;
}

}  // namespace observatory::detail
