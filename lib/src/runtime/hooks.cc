#include "runtime/hooks.h"

#include <observatory/phase.h>

#include <utility>

#include "base/recorder_hooks.h"
#include "recorder/describe.h"
#include "recorder/foreign_ends.h"
#include "collect/retired.h"
#include "recorder/hooks.h"
#include "recorder/suppress_recording.h"
#include "runtime/exit_report.h"
#include "features/trace/incident_thread.h"
#include "runtime/profiling.h"
#include "features/sampled_clock/sampler_thread.h"
#include "runtime/start_up.h"

namespace observatory::detail {
namespace {

constexpr RecorderHooks hooks_for_formats{
    []() noexcept { return std::exchange(obs_detail_this_thread, suppressed_thread); },
    [](ThreadCells* suppressed) noexcept { obs_detail_this_thread = suppressed; },
    [](std::size_t bytes) noexcept {
      if (!recording()) return false;
      record_allocation(bytes);
      return true;
    },
    record_free, []() noexcept { record_problem(ProblemKind::out_of_memory); }};

void start_background_work(ThreadState& thread) noexcept {
  start_reports();
  watch_for_incidents();
  sample_functions_of(thread);
}

}  // namespace

constinit const RuntimeHooks runtime_hooks{start_up,      retire_calling_thread, end_on_owner_thread,
                                           start_sampler, start_background_work, describe_run};

void install_recorder_hooks() noexcept { installed_recorder_hooks = &hooks_for_formats; }

}  // namespace observatory::detail
