// The sampled call stacks of each phase. observatory::profiler walks them and names their functions.
#include <chrono>
#include <memory>
#include <mutex>
#include <optional>

#include "features/functions/function_trees.h"
#include "features/functions/sample_timers.h"
#include "platform/profiler.h"
#include "recorder/feature.h"
#include "recorder/periodic_thread.h"
#include "recorder/thread_list.h"

namespace observatory::detail {
namespace {

constexpr std::chrono::milliseconds sample_summing_interval{100};

void tend_samples() noexcept;
constinit PeriodicThread function_thread("obs-functions", tend_samples);

/// Under the settings lock.
void stop_sampling_functions() noexcept {
  if (!functions_switch.is_on()) return;
  functions_switch.set(false);
  remove_sample_handler();
  function_thread.stop();
}

void tend_samples() noexcept {
  const SuppressRecording suppress;
  sum_samples();
  const std::lock_guard lock(locks->settings);
  if (functions_switch.is_on() && !check_sample_handler()) stop_sampling_functions();
}

/// Naming functions can take seconds. So that comes after the times are taken, unless they are a baseline.
class FunctionsReader final : public FeatureReader {
 public:
  explicit FunctionsReader(bool is_baseline) {
    if (is_baseline) functions_ = read_functions();
  }

  void complete(Collected& all) override {
    all.times.functions_profiled_ns = functions_switch.time_on_ns(all.times.elapsed_ns);
  }

  void fill_sums(Snapshot& snapshot) override {
    attach_functions(snapshot, functions_ ? *functions_ : read_functions());
  }

 private:
  std::optional<FunctionsByPath> functions_;
};

// NOLINTNEXTLINE(cppcoreguidelines-virtual-class-destructor): it is final, and never destroyed.
class FunctionsFeature final : public Feature {
 public:
  void apply_setting(Setting changed) const override {
    if (changed != Setting::profiling) return;
    if (!(compiled_in && process_state.wanted_profiling.functions && install_sample_handler()))
      return stop_sampling_functions();
    functions_switch.set(true);
    // A thread in a long phase would not hear of it until that ends.
    for (const ThreadRef& thread : all_threads.copy()) follow_settings(*thread);
  }

  void keep_linked(Profiling& switches) const noexcept override {
    if (&obs_detail_profiler == nullptr) switches.functions = false;
  }

  /// The child has neither timers nor the thread until it records.
  void restart_in_child() const noexcept override {
    functions_switch.restart_in_child();
    function_thread.forget();
    forget_functions();
  }

  void follow_settings(ThreadState& thread) const noexcept override {
    if (!functions_switch.is_on()) return;
    start_sample_timer(thread);
    if (function_thread.start(sample_summing_interval)) return;
    record_problem(ProblemKind::thread_failed, "obs-functions", "samples are lost between snapshots");
  }

  void retire(ThreadState& thread) const noexcept override { stop_sample_timer(thread); }

  [[nodiscard]] std::unique_ptr<FeatureReader> make_reader(const SnapshotRequest& request) const override {
    return request.options.functions && !request.options.thread ? std::make_unique<FunctionsReader>(request.is_baseline)
                                                                : nullptr;
  }
};

}  // namespace

const Feature& functions_feature() noexcept {
  static constexpr FunctionsFeature feature{};
  return feature;
}

}  // namespace observatory::detail
