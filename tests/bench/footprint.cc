// The memory that recording keeps.
#include <llvm/Support/TimeProfiler.h>
#include <observatory/observatory.h>
#include <observatory/testing.h>

#include <thread>

#include "scale.h"

namespace {

constexpr int footprint_paths = 1'000;
constexpr int million = 1'000'000;

double kept_by_a_new_thread(const std::function<void()>& work) {
  HeapUse use;
  std::thread([&] { use = heap_use_of(work); }).join();
  return static_cast<double>(use.kept_bytes);
}

}  // namespace

void footprint() {
  observatory::testing::ManualClock clock;
  // From 1 us to 1 ms, through every bucket on the way.
  const auto call_every_path = [&] {
    for (int path = 0; path < footprint_paths; ++path) {
      for (std::chrono::nanoseconds time(1'000); time.count() <= million; time += time / 20) {
        const observatory::Phase phase(std::to_string(path));
        clock.advance(time);
      }
    }
  };
  call_every_path();
  sample("bytes_per_path", kept_by_a_new_thread(call_every_path) / footprint_paths);

  const auto seven_times = [&] {
    for (int i = 0; i < 7; ++i) call_every_path();
  };
  sample("bytes_per_million_calls", static_cast<double>(heap_use_of(seven_times).kept_bytes));
  llvm::timeTraceProfilerInitialize(0, "bench");
  const auto llvm_scopes = [] {
    for (int i = 0; i < million; ++i) const llvm::TimeTraceScope scope("phase");
  };
  sample("llvm_bytes_per_million_calls", static_cast<double>(heap_use_of(llvm_scopes).kept_bytes));
  llvm::timeTraceProfilerCleanup();

  observatory::Counter last;
  for (int i = 0; i < 100'000; ++i) last = observatory::Counter(std::to_string(i));
  sample("bytes_for_one_counter", kept_by_a_new_thread([&] { last.add(); }));
  const observatory::Snapshot now = observatory::snapshot();
  require(now.metrics.back().series[0].count == 1 && now.phases[0].calls * footprint_paths * 7 / 9 >= 990'000,
          "totals");
}
