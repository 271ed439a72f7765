#include "features/functions/function_trees.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/locks.h"
#include "model/tree_walk.h"
#include "platform/own_descriptors.h"
#include "platform/sample_signal.h"
#include "recorder/per_process.h"
#include "recorder/profiling_switch.h"
#include "recorder/stacks/attach_by_path.h"
#include "recorder/stacks/function_names.h"
#include "recorder/stacks/span_samples.h"
#include "recorder/stacks/stack_trees.h"
#include "recorder/suppress_recording.h"

namespace observatory::detail {
namespace {

constexpr std::string_view unplaced_name = "(in the kernel)";
constexpr std::string_view unsampled_name = "(not sampled)";
constexpr std::string_view withheld_name = "(withheld: in step with the kernel's tick)";
// Chance cannot explain more computing than this for a phase's samples.
constexpr double most_computing_per_sampled = 3;
constexpr double most_periods_unsampled = 20;

/// Whether only one of `cpu` and `functions` is on, and whether that has been so since functions were last attached.
constinit std::atomic<bool> switches_differ{false};
constinit std::atomic<bool> switches_have_differed{false};
constinit std::atomic<std::int64_t> last_sample_period_ns{0};

double most_unsampled_ns() noexcept {
  return most_periods_unsampled * static_cast<double>(std::max(last_sample_period_ns.load(), kernel_tick_ns()));
}

class FunctionTrees {
 public:
  void add(const FunctionSample& sample) {
    if (sample.unplaced_ns != 0)
      add(sample, {function_names().number_of({std::string(unplaced_name)})}, sample.unplaced_ns);
    if (sample.cpu_ns == 0) return;
    add(sample, function_names().numbers_of(sample.stack, *sample.path), sample.cpu_ns);
    const std::uint32_t path = sample.path->id;
    if (!sample.place || !loops_.add(path, sample.thread, *sample.place, sample.cpu_ns)) return;
    const std::uint64_t ns = trees_.unsettled_weight(path);
    trees_.settle(path, 0);
    add_row(path, withheld_name, ns);
    decline_profiling("The functions of \"" + std::string(sample.path->name->text) +
                          "\" are withheld: its calls keep step with the kernel's tick",
                      "Allow perf events: kernel.perf_event_paranoid of 2 or less, and no seccomp filter.");
  }

  void attach(Snapshot& snapshot, double unmarked_ns) {
    // A thread is found up to a turn after it starts, so brief ones can be missed.
    if (unmarked_ns > unmarked_explained_ns_ + most_unsampled_ns()) {
      add_row(root_path.id, unsampled_name, static_cast<std::uint64_t>(unmarked_ns - unmarked_explained_ns_));
      unmarked_explained_ns_ = unmarked_ns;
    }
    const bool can_scale = !switches_have_differed.exchange(switches_differ) && !clock_is_manual();
    for (const std::vector<PhaseStats>* siblings : sibling_lists(snapshot.phases)) {
      for (const PhaseStats& phase : *siblings) {
        if (can_scale) scale_to_computing(phase);
        if (!can_scale && phase.computing_ns != 0) explained_ns_[phase.id] = phase.computing_ns;
        trees_.settle(phase.id, 1);
      }
    }
    StackTrees::Listing functions = trees_.list(&FunctionStats::cpu_ns);
    attach_by_path(snapshot, functions, &PhaseStats::functions, snapshot.outside_functions);
  }

 private:
  void add(const FunctionSample& sample, FunctionNumbers stack, std::uint64_t ns) {
    if (sample.unmarked_thread) {
      function_names().add_thread_row(stack, sample.unmarked_thread->data());
      unmarked_explained_ns_ += static_cast<double>(ns);
    }
    trees_.add(sample.path->id, stack, ns);
    if (sample.path == &root_path) return;
    remember_sample({sample.thread, sample.path->id, sample.at_ns, ns, std::move(stack)});
  }

  void add_row(std::uint32_t path, std::string_view name, std::uint64_t ns) {
    trees_.add(path, std::array{function_names().number_of({std::string(name)})}, ns);
  }

  /// Only new samples are scaled, so no sum falls. What has no sample yet waits for the next.
  void scale_to_computing(const PhaseStats& phase) {
    if (phase.computing_ns == 0 && trees_.unsettled_weight(phase.id) == 0) return;
    double& explained_ns = explained_ns_[phase.id];
    const double computed_ns = phase.computing_ns - explained_ns;
    const auto sampled_ns = static_cast<double>(trees_.unsettled_weight(phase.id));
    if (computed_ns <= 0) {
      // The split of a running phase comes later.
      explained_ns += sampled_ns;
    } else if (computed_ns > most_computing_per_sampled * sampled_ns + most_unsampled_ns()) {
      add_row(phase.id, unsampled_name, static_cast<std::uint64_t>(computed_ns - sampled_ns));
      explained_ns = phase.computing_ns;
    } else if (sampled_ns != 0) {
      trees_.settle(phase.id, computed_ns / sampled_ns);
      explained_ns = phase.computing_ns;
    }
  }

  StackTrees trees_;
  LoopsInStep loops_;
  std::unordered_map<std::uint32_t, double> explained_ns_;  // By path: the computing that needs no more samples.
  double unmarked_explained_ns_ = 0;
};

// Under the slow features' lock.
constinit PerProcess<FunctionTrees> summed_samples;

}  // namespace

void sum_samples() noexcept {
  FunctionSamples* buffer = sample_buffer;
  if (buffer == nullptr) return;
  if (has_dropped_samples.exchange(false))
    decline_profiling("Samples of functions came faster than they could be named", "Lower their rate.");
  const SuppressRecording suppress;
  const std::lock_guard lock(locks->slow_features);
  try_allocating([&] {
    buffer->take_all([](const FunctionSample& sample) { summed_samples.get().add(sample); });
    serve_claims();
  });
}

void sum_latest_samples() {
  FunctionSamples* buffer = sample_buffer;
  if (buffer != nullptr && !buffer->is_empty())
    run_on_naming_thread([]() noexcept { with_own_descriptors(sum_samples); });
}

void note_switches(bool splits_self_time, std::int64_t sample_period_ns) noexcept {
  switches_differ = splits_self_time != (sample_period_ns != 0);
  if (switches_differ) switches_have_differed = true;
  if (sample_period_ns != 0) last_sample_period_ns = sample_period_ns;
}

void attach_functions(Snapshot& snapshot, double unmarked_ns) {
  if (sample_buffer == nullptr) return;
  const std::lock_guard lock(locks->slow_features);
  summed_samples.get().attach(snapshot, unmarked_ns);
}

void forget_functions() noexcept {
  if (FunctionSamples* buffer = sample_buffer) buffer->clear();
}

}  // namespace observatory::detail
