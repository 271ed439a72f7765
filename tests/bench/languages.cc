// What the macros cost in C, beside the same source in C++.
#include <benchmark/benchmark.h>
#include <observatory/observatory.h>

#define LOOP(name)                          \
  extern "C" void name##_in_c(long rounds); \
  [[gnu::noinline, gnu::aligned(64)]] static void name##_in_cpp(long rounds)
#include "macro_loops.h"

namespace {

/// Times `loop`, and checks that each of its rounds was recorded as a call or a count.
void macros(benchmark::State& state, void (*loop)(long), observatory::Clock clock = observatory::Clock::tsc) {
  constexpr long batch = 1000;
  observatory::set_clock(clock);
  // Until the CPU's counter is calibrated, steady_clock stands in for it.
  while (observatory::snapshot().elapsed_ns < 100'000'000) loop(batch);
  const observatory::Snapshot before = observatory::snapshot();
  {
    OBS_PHASE("loop");
    while (state.KeepRunningBatch(batch)) loop(batch);
  }
  const observatory::Snapshot window = observatory::snapshot() - before;
  observatory::set_clock(observatory::Clock::tsc);
  const observatory::PhaseStats* phase = window.find_phase({"loop", "looped"});
  const observatory::Metric* counter = window.find_metric("looped");
  const std::uint64_t records =
      (phase != nullptr ? phase->calls : 0) + (counter != nullptr ? counter->series[0].count : 0);
  if (records != static_cast<std::uint64_t>(state.iterations())) state.SkipWithError("records were lost");
}
BENCHMARK_CAPTURE(macros, c_phase, phases_in_c);
BENCHMARK_CAPTURE(macros, cpp_phase, phases_in_cpp);
BENCHMARK_CAPTURE(macros, c_sampled, phases_in_c, observatory::Clock::sampled);
BENCHMARK_CAPTURE(macros, cpp_sampled, phases_in_cpp, observatory::Clock::sampled);
BENCHMARK_CAPTURE(macros, c_count, counts_in_c);
BENCHMARK_CAPTURE(macros, cpp_count, counts_in_cpp);
BENCHMARK_CAPTURE(macros, c_phase_count, phase_counts_in_c);
BENCHMARK_CAPTURE(macros, cpp_phase_count, phase_counts_in_cpp);

}  // namespace
