#include "collect/phase_cost.h"

#include <observatory/detail/site_phase.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "clock/wall_clock.h"
#include "record/process_state.h"
#include "record/suppress_recording.h"
#include "record/thread_clock.h"

namespace observatory::detail {
namespace {

constexpr int cost_batches = 5;
constexpr int calls_per_batch = 200;

// By clock, and by whether the CPU's counter has taken over. Zero until measured.
constinit std::array<std::array<std::atomic<double>, 2>, 4> measured_costs{};

double measure_phase_cost() {
  const Path path{&root_path, &overflow_name};
  Node node(path, overflow_name.id);
  Site site{overflow_name.text, overflow_name.id};
  ThreadState scratch;
  scratch.open();
  pthread_getcpuclockid(pthread_self(), &scratch.cpu_clock);
  start_clock(scratch);
  scratch.root.children.reserve_one();
  scratch.root.children.insert(node);

  const SuppressRecording restores_the_real_state;
  this_thread = &scratch;
  std::int64_t least_ns = std::numeric_limits<std::int64_t>::max();
  for (int batch = 0; batch < cost_batches; ++batch) {
    const std::int64_t start_ns = read_clock_ns(CLOCK_MONOTONIC).value_or(0);
    for (int call = 0; call < calls_per_batch; ++call) const SitePhase phase(site);
    least_ns = std::min(least_ns, read_clock_ns(CLOCK_MONOTONIC).value_or(0) - start_ns);
  }
  return std::max(std::round(10.0 * static_cast<double>(least_ns) / calls_per_batch), 1.0) / 10;
}

}  // namespace

double phase_cost_ns() {
  if (!compiled_in || clock_is_manual()) return 0;
  std::atomic<double>& cost = measured_costs[static_cast<std::size_t>(effective_clock())][counter_conversion() ? 1 : 0];
  if (cost == 0 && recording()) cost = measure_phase_cost();
  return cost;
}

}  // namespace observatory::detail
