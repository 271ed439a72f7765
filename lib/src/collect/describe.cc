#include "collect/describe.h"

#include <unistd.h>

#include <cerrno>

#include "base/utf8.h"
#include "clock/wall_clock.h"
#include "collect/phase_cost.h"
#include "record/process_state.h"

namespace observatory::detail {

void describe_process(Snapshot& snapshot) {
  const char* name = program_invocation_short_name;
  snapshot.process = {std::string(clean_name(name == nullptr ? "" : name).view()), getpid(),
                      process_state.started_unix_ms};
  const Clock clock = effective_clock();
  if (clock == Clock::cpu || clock == Clock::sampled) {
    snapshot.clock = clock == Clock::cpu ? "cpu" : "sampled";
  } else {
    snapshot.clock = wall_clock_name();
  }
  snapshot.taken_unix_ms = unix_ms();
  snapshot.phase_cost_ns = phase_cost_ns();
}

}  // namespace observatory::detail
