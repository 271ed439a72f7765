#include "runtime/start_up.h"

#include <mutex>
#include <utility>

#include "base/locks.h"
#include "base/recorder_hooks.h"
#include "collect/retired.h"
#include "recorder/black_box.h"
#include "recorder/hooks.h"
#include "recorder/process_state.h"
#include "recorder/threads.h"
#include "runtime/copies.h"
#include "runtime/environment.h"
#include "runtime/exit_report.h"
#include "runtime/feature_rows.h"
#include "runtime/fork.h"
#include "runtime/profile_setting.h"

namespace observatory::detail {
namespace {

constinit std::once_flag started;

constexpr RecorderHooks hooks_for_formats{
    []() noexcept { return std::exchange(obs_detail_this_thread, suppressed_thread); },
    [](ThreadCells* suppressed) noexcept { obs_detail_this_thread = suppressed; },
    []() noexcept { record_problem(ProblemKind::out_of_memory); }};

void start_once() noexcept {
  meet_other_copies();
  installed_recorder_hooks = &hooks_for_formats;
  if (compiled_in) prepare_black_box();
  start_features();
  read_settings_from_environment();
  for (const Setting setting : {Setting::clock, Setting::trace_bytes, Setting::profiling}) {
    const std::lock_guard lock(locks->settings);
    try_allocating([&] { apply_setting(setting); });
  }
  process_state.start_now();
  open_black_box();
  prepare_threads();
  prepare_for_fork();
  arm_exit_report();
}

// Ahead of the host's constructors, so that the report at exit follows its destructors and our fork handlers wrap
// inside its own.
[[gnu::constructor(101)]] void start_at_load() noexcept {
  if (&start_preloaded != nullptr) return start_preloaded();
  if (!is_bound_to_this_copy()) return;
  const SuppressRecording suppress;
  start_up();
}

}  // namespace

constinit const RuntimeHooks runtime_hooks{start_up, retire_calling_thread, start_reports, note_baseline,
                                           apply_dropped_profile_holds};

void start_up() noexcept { std::call_once(started, start_once); }

void apply_setting(Setting changed) {
  if (changed == Setting::clock) {
    prefer_counter(process_state.clock != Clock::steady);
    // Only a hint for inline code, which also looks at its thread's flags.
    set_mode(obs_detail_sampling, process_state.clock == Clock::sampled);
  }
  for_each_feature(&Feature::apply_setting, changed);
  if (changed == Setting::budgets) note_budgets();
  note_process();
}

}  // namespace observatory::detail
