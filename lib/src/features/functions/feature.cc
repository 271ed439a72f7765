// The sampled call stacks of each phase. observatory::profiler walks them and names their functions.
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>

#include "features/functions/function_trees.h"
#include "features/functions/sample_handler.h"
#include "features/functions/thread_samplers.h"
#include "features/functions/unmarked_cpu.h"
#include "model/profile_words.h"
#include "platform/own_descriptors.h"
#include "platform/profiler.h"
#include "recorder/feature.h"
#include "recorder/periodic_thread.h"
#include "recorder/profiling_switch.h"
#include "recorder/stacks/span_samples.h"
#include "recorder/thread_list.h"

namespace observatory::detail {
namespace {

constexpr std::chrono::milliseconds sample_summing_interval{100};

void tend_samples() noexcept;
constinit PeriodicThread function_thread(
    "obs-functions", []() noexcept { with_own_descriptors(tend_samples); }, PeriodicThread::Serves::every_thread);
constinit ProfilingSwitch functions_switch;
constinit std::int64_t present_period_ns = 0;  // Zero while functions are off. Under the settings lock.

void start_function_thread() noexcept {
  if (function_thread.start(sample_summing_interval)) return;
  record_problem(ProblemKind::thread_failed, "obs-functions", "some threads are not sampled, and samples are lost");
}

/// Also moves to another signal if the host has taken ours, or has reset it as a daemon may. Under the settings lock.
void follow_wanted_profiling() {
  const Profiling& wanted = process_state.wanted_profiling;
  const std::int64_t wanted_ns = compiled_in && wanted.functions ? sample_period_of(wanted) : 0;
  if (present_period_ns != 0 && (wanted_ns != present_period_ns || !has_sample_signal())) {
    stop_samplers();
    leave_sample_signal();
  }
  const bool is_on = wanted_ns != 0 && install_sample_handler() && start_samplers(wanted_ns);
  present_period_ns = is_on ? wanted_ns : 0;
  if (is_on != functions_switch.is_on() && process_state.started_ns != 0 && !clock_is_manual()) {
    const std::lock_guard lock(locks->collector);
    try_allocating([&] {
      read_unmarked_cpu(static_cast<double>(process_state.cpu_ns_since_start()), !is_on, UnmarkedReading::exact);
    });
  }
  functions_switch.set(is_on);
  note_switches(wanted.cpu || wanted.waits, present_period_ns);
  if (!is_on) return function_thread.stop();
  expect_samples();
  start_function_thread();
  // A thread in a long phase would not hear of it until that ends.
  for (const ThreadRef& thread : all_threads.copy()) start_sampler_of(thread->id);
}

void tend_samples() noexcept {
  const SuppressRecording suppress;
  {
    const std::lock_guard lock(locks->settings);
    if (functions_switch.is_on() && !has_sample_signal()) try_allocating(follow_wanted_profiling);
    // A thread's first record may have asked for it just as the switch went off.
    if (!functions_switch.is_on()) function_thread.stop();
  }
  try_allocating(tend_samplers);
  sum_samples();
}

/// Naming functions can take seconds. So that comes after the times are taken, unless they are a baseline.
class FunctionsReader final : public FeatureReader {
 public:
  explicit FunctionsReader(const SnapshotRequest& request) : request_(request) {
    if (request.is_baseline) sum_latest_samples();
  }

  void complete(Collected& all) override {
    unmarked_ = read_unmarked_cpu(all.times.cpu_ns, functions_switch.is_on(),
                                  request_.is_baseline ? UnmarkedReading::exact : UnmarkedReading::may_lag);
    all.times.unmarked_cpu_ns = unmarked_.ns;
    if (lists_functions()) all.times.functions_profiled_ns = functions_switch.time_on_ns(all.times.elapsed_ns);
  }

  void fill_sums(Snapshot& snapshot) override {
    if (!lists_functions()) return;
    if (!request_.is_baseline) sum_latest_samples();
    attach_functions(snapshot, unmarked_.while_sampled_ns);
  }

 private:
  [[nodiscard]] bool lists_functions() const noexcept { return request_.options.functions && !request_.options.thread; }

  const SnapshotRequest& request_;
  UnmarkedCpu unmarked_;
};

// NOLINTNEXTLINE(cppcoreguidelines-virtual-class-destructor): it is final, and never destroyed.
class FunctionsFeature final : public Feature {
 public:
  void apply_setting(Setting changed) const override {
    if (changed != Setting::profiling) return;
    if (process_state.started_ns == 0) leave_out_earlier_cpu_time();
    follow_wanted_profiling();
  }

  void keep_linked(Profiling& switches) const noexcept override {
    if (&obs_detail_profiler == nullptr) switches.functions = false;
  }

  /// The child has neither timers nor the thread until it records.
  void restart_in_child() const noexcept override {
    functions_switch.restart_in_child();
    function_thread.forget();
    forget_samplers();
    forget_functions();
    restart_unmarked_cpu();
  }

  void follow_settings(ThreadState& thread) const noexcept override {
    note_recording_thread(thread);
    if (!functions_switch.is_on()) return;
    start_sampler_of(thread.id);
    start_function_thread();
  }

  void exit_thread(ThreadState& thread) const noexcept override {
    stop_sampler_of(thread.id);
    note_last_cpu_time(thread);
  }

  void retire(ThreadState& thread) const noexcept override { retire_cpu_time(thread); }

  [[nodiscard]] std::unique_ptr<FeatureReader> make_reader(const SnapshotRequest& request) const override {
    return std::make_unique<FunctionsReader>(request);
  }
};

}  // namespace

const Feature& functions_feature() noexcept {
  static constexpr FunctionsFeature feature{};
  return feature;
}

}  // namespace observatory::detail
