#include "record/process.h"

#include <observatory/phase.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>

#include "base/recorder_hooks.h"
#include "clock/wall_clock.h"
#include "record/fork.h"
#include "record/threads.h"
#include "record/unobserved.h"
#include "registry/problems.h"
#include "runtime/exit_report.h"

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
      note(Fault::bad_setting, "OBSERVATORY_CLOCK=" + std::string(name), "Use tsc, steady, cpu or sampled.");
    });
  }
  return Clock::tsc;
}

constexpr RecorderHooks hooks_for_formats{[]() noexcept { return std::exchange(this_thread, muted_thread); },
                                          [](ThreadCells* suppressed) noexcept { this_thread = suppressed; },
                                          [](std::size_t bytes) noexcept {
                                            if (!recording()) return false;
                                            record_allocation(bytes);
                                            return true;
                                          },
                                          record_free, []() noexcept { note(Fault::out_of_memory); }};

void start_once() noexcept {
  installed_recorder_hooks = &hooks_for_formats;
  choose_clock(clock_from_environment());
  process_state.pid = getpid();
  process_state.started_ns = wall_ns();
  process_state.started_unix_ms = unix_ms();
  prepare_threads();
  prepare_for_fork();
  arm_exit_report();
}

// Ahead of the host's constructors, so that the report at exit follows its destructors and our fork handlers wrap
// inside its own.
[[gnu::constructor(101)]] void start_at_load() noexcept {
  const Unobserved unobserved;
  start_up();
}

}  // namespace

constinit std::atomic<std::uint8_t> mode{switched_on};

void start_up() noexcept { pthread_once(&started, start_once); }

std::uint64_t process_age_ns() noexcept { return ns_between(to_stamp(process_state.started_ns), to_stamp(wall_ns())); }

void choose_clock(Clock clock) noexcept {
  process_state.clock = clock;
  prefer_counter(clock != Clock::steady);
  // Only a hint for inline code, which also looks at its thread's flags.
  if (clock == Clock::sampled) {
    mode |= sampling;
  } else {
    mode &= switched_on;
  }
}

Clock clock_in_force() noexcept { return wall_clock_is_held() ? Clock::steady : process_state.clock.load(); }

}  // namespace observatory::detail
