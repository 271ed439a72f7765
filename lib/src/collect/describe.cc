#include "collect/describe.h"

#include <unistd.h>

#include <cerrno>
#include <cmath>

#include "base/utf8.h"
#include "clock/wall_clock.h"
#include "collect/calibration.h"
#include "record/process_state.h"

namespace observatory::detail {
namespace {

double in_tenths(double ns) noexcept { return std::round(10 * ns) / 10; }

}  // namespace

void describe_process(Snapshot& snapshot) {
  const char* name = program_invocation_short_name;
  snapshot.process = {std::string(CleanText::name(name == nullptr ? "" : name).view()), getpid(),
                      process_state.started_unix_ms};
  const Clock clock = effective_clock();
  if (clock == Clock::cpu || clock == Clock::sampled) {
    snapshot.clock = clock == Clock::cpu ? "cpu" : "sampled";
  } else {
    snapshot.clock = wall_clock_name();
  }
  snapshot.taken_unix_ms = unix_ms();
  snapshot.phase_cost_ns = in_tenths(phase_price().total_ns);
}

void describe_run(Snapshot& snapshot, Name& name) {
  describe_process(snapshot);
  snapshot.phase_cost_ns = in_tenths(phase_price().total_ns + price_of(RecordKind::captured_call, name).total_ns);
}

}  // namespace observatory::detail
