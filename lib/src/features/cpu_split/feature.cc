// Splits self time into computing, blocked and preempted. What is none of them was not measured.
#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <thread>

#include "features/cpu_split/computing.h"
#include "features/cpu_split/off_cpu_meter.h"
#include "features/cpu_split/stretches.h"
#include "platform/cancellation_guard.h"
#include "platform/this_thread.h"
#include "recorder/feature.h"
#include "recorder/thread_list.h"

namespace observatory::detail {
namespace {

constexpr int probe_attempts = 4;

/// Some sandboxes count CPU time in ticks of 10 ms, so that most computing would look like a wait.
bool has_fine_cpu_clock() noexcept {
  const CpuClock clock = own_cpu_clock();
  int moves = 0;
  for (int tries = 0; tries < probe_attempts; ++tries) {
    const std::optional<std::int64_t> before_ns = read_cpu_ns(clock);
    moves += read_cpu_ns(clock) != before_ns ? 1 : 0;
  }
  return moves >= probe_attempts - 1;
}

bool probe_count_of_sleeps() noexcept {
  const CancellationGuard no_cancellation;
  for (int tries = 0; tries < probe_attempts && read_own_sleeps() == 0U; ++tries) {
    std::this_thread::sleep_for(std::chrono::microseconds(20 << tries));
  }
  return read_own_sleeps() > 0U;
}

bool can_split() noexcept {
  if (process_state.clock == Clock::sampled) {
    return decline_profiling("Self time is not split: the sampled clock does not time a phase",
                             "Choose another clock.");
  }
  return cpu_switch.is_on() || has_fine_cpu_clock() ||
         decline_profiling("Self time is not split: this system's clock of a thread's CPU time is too coarse",
                           "Run the program outside its sandbox, such as gVisor.");
}

class SplitReader final : public FeatureReader {
 public:
  void complete(Collected& all) override { all.times.cpu_profiled_ns = cpu_switch.time_on_ns(all.times.elapsed_ns); }
};

// NOLINTNEXTLINE(cppcoreguidelines-virtual-class-destructor): it is final, and never destroyed.
class CpuSplitFeature final : public Feature {
 public:
  void apply_setting(Setting changed) const override {
    const bool has_started = process_state.started_ns != 0;
    if (changed != Setting::profiling && !(changed == Setting::clock && has_started)) return;
    const Profiling& wanted = process_state.wanted_profiling;
    const bool on = compiled_in && (wanted.cpu || wanted.waits) && can_split();
    if (!on && !cpu_switch.is_on()) return;
    if (!cpu_switch.is_on()) kernel_counts_sleeps = probe_count_of_sleeps();
    cpu_switch.set(on);
    // A thread in a long phase would not hear of it until that ends. Its meter runs for all the time that is measured.
    for (const ThreadRef& thread : all_threads.copy()) {
      OffCpuMeter& meter = thread->parts.ensure<OffCpuMeter>();
      if (on) apply_cpu_switch(*thread, meter);
      note_cpu_switch(*thread, meter);
      if (!on) apply_cpu_switch(*thread, meter);
    }
  }

  void restart_in_child() const noexcept override { cpu_switch.restart_in_child(); }

  void follow_settings(ThreadState& thread) const noexcept override {
    if (!cpu_switch.is_on() && thread.parts.find<OffCpuMeter>() == nullptr) return;
    try_allocating([&] {
      OffCpuMeter& meter = thread.parts.ensure<OffCpuMeter>();
      follow_cpu_switch(thread, meter);
      note_cpu_switch(thread, meter);
    });
  }

  void notice_request(ThreadState& thread) const noexcept override {
    if (const OffCpuMeter* meter = thread.parts.find<OffCpuMeter>()) adopt_off_cpu_meter(thread, *meter);
  }

  void split_call(const ThreadState& thread, Stamp now, CallSplit& split) const noexcept override {
    if (const OffCpuMeter* meter = thread.parts.find<OffCpuMeter>())
      split = split_of_innermost_call(thread, *meter, now);
  }

  void read_thread(const ThreadReading& reading, TotalsByPath& paths) const override {
    if (const OffCpuMeter* meter = reading.thread.parts.find<OffCpuMeter>()) add_split(reading, *meter, paths);
  }

  [[nodiscard]] std::unique_ptr<FeatureReader> make_reader(const SnapshotRequest& /*request*/) const override {
    return std::make_unique<SplitReader>();
  }
};

}  // namespace

const Feature& cpu_split_feature() noexcept {
  static constexpr CpuSplitFeature feature{};
  return feature;
}

}  // namespace observatory::detail
