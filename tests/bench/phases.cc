// What a phase costs, beside two reads of the clock and beside other profilers' scopes.
#include <benchmark/benchmark.h>
#include <llvm/Support/TimeProfiler.h>
#include <microprofile.h>
#include <observatory/observatory.h>

#include <array>
#include <cstdint>
#include <random>
#include <string>
#include <thread>
#include <vector>

namespace {

namespace obs = observatory;

std::uint64_t calls_in(const std::vector<obs::PhaseStats>& phases) {
  std::uint64_t calls = 0;
  for (const obs::PhaseStats& phase : phases) calls += phase.calls + calls_in(phase.children);
  return calls;
}

/// Times `work`, which is `operations` of what is measured, and checks that it finished `calls` calls each time.
template <class Work>
void time_phases(benchmark::State& state, int operations, std::uint64_t calls, Work work) {
  // Until the CPU's counter is calibrated, steady_clock stands in for it.
  while (obs::snapshot().elapsed_ns < 100'000'000) work();
  const obs::Snapshot before = obs::snapshot();
  {
    const obs::Phase outer("outer");
    while (state.KeepRunningBatch(operations)) work();
  }
  const obs::Snapshot window = obs::snapshot() - before;
  const auto rounds = static_cast<std::uint64_t>(state.iterations() / operations);
  if (calls_in(window.phases) != (calls == 0 ? 0 : 1 + rounds * calls)) state.SkipWithError("calls were lost");
}

std::uint64_t read_clock() {
#if defined(__x86_64__)
  return __builtin_ia32_rdtsc();
#else
  std::uint64_t ticks = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
#endif
}

void two_clock_reads(benchmark::State& state) {
  for ([[maybe_unused]] auto round : state) {
    benchmark::DoNotOptimize(read_clock());
    benchmark::DoNotOptimize(read_clock());
  }
}
BENCHMARK(two_clock_reads);

constexpr auto one_phase = [] {
  OBS_PHASE("phase");
  benchmark::ClobberMemory();
};

void phase(benchmark::State& state) { time_phases(state, 1, 1, one_phase); }
BENCHMARK(phase);

void phase_8_deep(benchmark::State& state) {
  time_phases(state, 8, 8, [] {
    OBS_PHASE("1");
    OBS_PHASE("2");
    OBS_PHASE("3");
    OBS_PHASE("4");
    OBS_PHASE("5");
    OBS_PHASE("6");
    OBS_PHASE("7");
    OBS_PHASE("8");
  });
}
BENCHMARK(phase_8_deep);

#define SIBLING(name) \
  { OBS_PHASE(name); }
#define FIVE_SIBLINGS(stem) SIBLING(stem "a") SIBLING(stem "b") SIBLING(stem "c") SIBLING(stem "d") SIBLING(stem "e")
#define TWENTY_SIBLINGS(stem) \
  FIVE_SIBLINGS(stem "a") FIVE_SIBLINGS(stem "b") FIVE_SIBLINGS(stem "c") FIVE_SIBLINGS(stem "d")

void phase_100_siblings(benchmark::State& state) {
  time_phases(state, 100, 100, [] {
    TWENTY_SIBLINGS("a") TWENTY_SIBLINGS("b") TWENTY_SIBLINGS("c") TWENTY_SIBLINGS("d") TWENTY_SIBLINGS("e")
  });
}
BENCHMARK(phase_100_siblings);

void phase_named_at_run_time(benchmark::State& state) {
  time_phases(state, 1, 1, [] { const obs::Phase named("resolve names"); });
}
BENCHMARK(phase_named_at_run_time);

// The sites are data, so that the loop has no branch of its own to mispredict. OBS_PHASE makes this same object.
void phase_1000_random_paths(benchmark::State& state) {
  static std::array<std::string, 1000> names;
  static std::array<obs::detail::Site, names.size()> sites;
  for (std::size_t i = 0; i < names.size() && sites[i].name == nullptr; ++i) {
    names[i] = "path " + std::to_string(i);
    sites[i].name = names[i].c_str();
  }
  std::mt19937 random(1);
  std::vector<std::uint16_t> order(1U << 16U);
  for (std::uint16_t& path : order) path = random() % sites.size();
  time_phases(state, static_cast<int>(order.size()), order.size(), [&] {
    for (const std::uint16_t path : order) const obs::detail::SitePhase entered(sites[path]);
  });
}
BENCHMARK(phase_1000_random_paths);

void phase_under_context(benchmark::State& state) {
  const obs::Context elsewhere = [] {
    OBS_PHASE("submit");
    return obs::current_context();
  }();
  time_phases(state, 1, 1, [&] { const obs::Phase named(elsewhere, "resolve names"); });
}
BENCHMARK(phase_under_context);

void phase_with_allocation(benchmark::State& state) {
  time_phases(state, 1, 1, [] {
    OBS_PHASE("allocating");
    obs::record_allocation(64);
    obs::record_free(64);
  });
}
BENCHMARK(phase_with_allocation);

void phase_sampled(benchmark::State& state) {
  obs::set_clock(obs::Clock::sampled);
  time_phases(state, 1, 1, one_phase);
  obs::set_clock(obs::Clock::tsc);
}
BENCHMARK(phase_sampled);

void phase_off(benchmark::State& state) {
  obs::set_enabled(false);
  time_phases(state, 1, 0, one_phase);
  obs::set_enabled(true);
}
BENCHMARK(phase_off);

void six_phases(benchmark::State& state) {
  time_phases(state, 1, 6, [] {
    OBS_PHASE("query");
    FIVE_SIBLINGS("step ")
  });
}
BENCHMARK(six_phases);

void capture_of_5_phases(benchmark::State& state) {
  time_phases(state, 1, 6, [] {
    const obs::Capture run("query", "select name from users where id = 1");
    FIVE_SIBLINGS("step ")
  });
}
BENCHMARK(capture_of_5_phases);

void twenty_phases(benchmark::State& state) {
  time_phases(state, 20, 20, [] { TWENTY_SIBLINGS("step ") });
}
BENCHMARK(twenty_phases);

// The capture itself is part of the price.
void capture_of_20_phases(benchmark::State& state) {
  time_phases(state, 20, 21, [] {
    const obs::Capture run("twenty");
    TWENTY_SIBLINGS("step ")
  });
}
BENCHMARK(capture_of_20_phases);

void twenty_phases_in_a_phase(benchmark::State& state) {
  time_phases(state, 20, 21, [] {
    OBS_PHASE("twenty");
    TWENTY_SIBLINGS("step ")
  });
}
BENCHMARK(twenty_phases_in_a_phase);

void phases_in_one_long_capture(benchmark::State& state) {
  const obs::Capture run("long");
  twenty_phases(state);
}
BENCHMARK(phases_in_one_long_capture);

void task_suspend_and_resume(benchmark::State& state) {
  obs::Task task("task");
  for ([[maybe_unused]] auto round : state) {
    task.suspend();
    task.resume();
  }
}
BENCHMARK(task_suspend_and_resume);

void llvm_scope_off(benchmark::State& state) {
  for ([[maybe_unused]] auto round : state) {
    const llvm::TimeTraceScope scope("phase");
    benchmark::ClobberMemory();
  }
}
BENCHMARK(llvm_scope_off);

void llvm_scope(benchmark::State& state) {
  llvm::timeTraceProfilerInitialize(0, "bench");
  llvm_scope_off(state);
  llvm::timeTraceProfilerCleanup();
}
BENCHMARK(llvm_scope)->Iterations(100'000);

// Only MicroProfileFlip() empties a thread's buffer, and it opens a server. So each run has a fresh thread, and no
// more scopes than its buffer holds.
void microprofile_scope(benchmark::State& state) {
  std::thread([&] {
    MicroProfileOnThreadCreate("bench");
    const MicroProfileToken token = MicroProfileGetToken("bench", "phase", 0, MicroProfileTokenTypeCpu, 0);
    MicroProfileSetEnableAllGroups(1);
    for ([[maybe_unused]] auto round : state) {
      const MicroProfileScopeHandler scope(token);
      benchmark::ClobberMemory();
    }
    if (MicroProfileScopeHandler(token).nTick == ~std::uint64_t{0}) state.SkipWithError("it recorded nothing");
  }).join();
}
BENCHMARK(microprofile_scope)->Iterations(100'000);

}  // namespace
