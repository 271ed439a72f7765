#include "runtime/start_up.h"

#include <pthread.h>
#include <unistd.h>

#include <cstdlib>
#include <string>
#include <string_view>

#include "recorder/clock/wall_clock.h"
#include "recorder/process_state.h"
#include "recorder/suppress_recording.h"
#include "recorder/threads.h"
#include "features/trace/trace_store.h"
#include "recorder/registry/problems.h"
#include "runtime/copies.h"
#include "runtime/exit_report.h"
#include "runtime/fork.h"
#include "runtime/hooks.h"
#include "runtime/label.h"
#include "runtime/profiling.h"

namespace observatory::detail {
namespace {

constinit pthread_once_t started = PTHREAD_ONCE_INIT;

Clock clock_from_environment() noexcept {
  const char* value = secure_getenv("OBSERVATORY_CLOCK");
  const std::string_view name = value == nullptr ? "" : value;
  if (name == "steady") return Clock::steady;
  if (name == "cpu") return Clock::cpu;
  if (name == "sampled") return Clock::sampled;
  if (!name.empty() && name != "tsc") {
    try_allocating([&] {
      record_problem(ProblemKind::bad_setting, "OBSERVATORY_CLOCK=" + std::string(name),
                     "Use tsc, steady, cpu or sampled.");
    });
  }
  return Clock::tsc;
}

void start_once() noexcept {
  meet_other_copies();
  install_recorder_hooks();
  choose_clock(clock_from_environment());
  set_trace_bytes(Limits{}.trace_bytes);
  process_state.pid = getpid();
  process_state.started_ns = wall_ns();
  process_state.started_unix_ns = unix_ns();
  prepare_threads();
  prepare_for_fork();
  label_from_environment();
  profiling_from_environment();
  arm_exit_report();
}

// Ahead of the host's constructors, so that the report at exit follows its destructors and our fork handlers wrap
// inside its own.
[[gnu::constructor(101)]] void start_at_load() noexcept {
  if (!is_bound_to_this_copy()) return;
  const SuppressRecording suppress;
  start_up();
}

}  // namespace

void start_up() noexcept { pthread_once(&started, start_once); }

void set_trace_bytes(std::size_t bytes) noexcept {
  if (compiled_in && !resize_trace(bytes)) record_problem(ProblemKind::out_of_memory);
}

void choose_clock(Clock clock) noexcept {
  process_state.clock = clock;
  prefer_counter(clock != Clock::steady);
  // Only a hint for inline code, which also looks at its thread's flags.
  set_mode(obs_detail_sampling, clock == Clock::sampled);
}

}  // namespace observatory::detail
