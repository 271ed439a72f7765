#include "runtime/profiling.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <string>
#include <string_view>

#include "collect/collector.h"
#include "features/functions/function_trees.h"
#include "features/functions/sample_timers.h"
#include "recorder/process_state.h"
#include "features/cpu_split/stretches.h"
#include "recorder/suppress_recording.h"
#include "recorder/thread_list.h"
#include "recorder/registry/problems.h"
#include "recorder/periodic_thread.h"

namespace observatory::detail {
namespace {

constexpr std::chrono::milliseconds sample_summing_interval{100};

// Under the profiling lock.
constinit Profiling wanted_profiling;

void tend_samples() noexcept;
constinit PeriodicThread function_thread("obs-functions", tend_samples);

void stop_sampling_functions() noexcept {
  remove_sample_handler();
  function_thread.stop();
}

void tend_samples() noexcept {
  const SuppressRecording suppress;
  sum_samples();
  const std::lock_guard lock(locks->profiling);
  if (!process_state.profiles_functions || check_sample_handler()) return;
  try_allocating([] {
    switch_profiling({.cpu = process_state.profiles_cpu});
    stop_sampling_functions();
  });
}

bool can_profile_cpu() noexcept {
  if (process_state.clock != Clock::sampled) return true;
  record_problem(ProblemKind::profiling_declined, "Self time is not split: the sampled clock does not time a phase",
                 "Choose another clock.");
  return false;
}

Profiling workable_profiling() noexcept {
  return {compiled_in && wanted_profiling.cpu && can_profile_cpu(),
          compiled_in && wanted_profiling.functions && install_sample_handler()};
}

}  // namespace

void profiling_from_environment() noexcept {
  const char* value = secure_getenv("OBSERVATORY_PROFILE");
  constexpr std::string_view separators = ", \t\r\n";
  for (std::string_view rest = value == nullptr ? "" : value; !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find_first_of(separators));
    rest.remove_prefix(std::min(rest.size(), word.size() + 1));
    if (word == "cpu" || word == "functions") {
      (word == "cpu" ? wanted_profiling.cpu : wanted_profiling.functions) = true;
    } else if (!word.empty()) {
      try_allocating([&] {
        record_problem(ProblemKind::bad_setting, "OBSERVATORY_PROFILE=" + std::string(value),
                       "Use cpu, functions, or both with a comma.");
      });
    }
  }
  const Profiling in_force = workable_profiling();
  process_state.profiles_cpu = in_force.cpu;
  process_state.profiles_functions = in_force.functions;
}

void change_profiling(std::optional<Profiling> wanted) {
  const std::lock_guard lock(locks->profiling);
  wanted_profiling = wanted.value_or(wanted_profiling);
  const bool sampled_before = process_state.profiles_functions;
  const Profiling in_force = workable_profiling();
  switch_profiling(in_force);
  if (sampled_before && !in_force.functions) stop_sampling_functions();
  // A thread in a long phase would not hear of it until that ends.
  for (const ThreadRef& thread : all_threads.copy()) {
    apply_cpu_switch(*thread);
    sample_functions_of(*thread);
  }
}

void sample_functions_of(ThreadState& thread) noexcept {
  if (!process_state.profiles_functions) return;
  start_sample_timer(thread);
  if (function_thread.start(sample_summing_interval)) return;
  record_problem(ProblemKind::thread_failed, "obs-functions", "samples are lost between snapshots");
}

void restart_profiling_in_child() noexcept {
  function_thread.forget();
  forget_functions();
}

}  // namespace observatory::detail
