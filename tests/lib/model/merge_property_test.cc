// Random calls are recorded as several runs. Merging their dumps must give what the process has since its start.
#include <observatory/observatory.h>
#include <observatory/testing.h>

#include <algorithm>
#include <random>

#include "dumps.h"

namespace observatory {
namespace {

class MergedRuns : public ::testing::TestWithParam<unsigned> {
 protected:
  void call(int depth) {
    const Phase phase(std::string(1, static_cast<char>('a' + random_() % 3)));
    const std::size_t bytes = 1 + random_() % 1000;
    record_allocation(bytes);
    OBS_PHASE_COUNT("items", 1 + random_() % 9);
    sizes_.with({random_() % 3}).observe(static_cast<double>(bytes));
    // From no time to seconds, evenly in the exponent.
    const std::uint64_t shift = 32 + random_() % 32;
    clock_.advance(std::chrono::nanoseconds(random_() >> shift));
    while (depth < 3 && random_() % 2 == 0) call(depth + 1);
    record_free(bytes);
  }

  std::mt19937_64 random_{GetParam()};
  testing::ManualClock clock_;
  Family<Histogram> sizes_{"sizes", "", {"kind"}, {10, 100, 500}};
};

void sort_paths(std::vector<PhaseStats>& phases) {
  std::ranges::sort(phases, {}, &PhaseStats::name);
  for (PhaseStats& phase : phases) sort_paths(phase.children);
}

std::string figures_of(Snapshot snapshot) {
  sort_paths(snapshot.phases);
  return dump_of({.phases = snapshot.phases, .metrics = snapshot.metrics, .problems = snapshot.problems});
}

TEST_P(MergedRuns, EqualOneProcessThatMadeAllTheCalls) {
  set_budget("a", std::chrono::microseconds(50));
  std::vector<Snapshot> runs(2 + random_() % 8);
  for (Snapshot& run : runs) {
    reset();
    for (auto calls = 1 + random_() % 300; calls > 0; --calls) call(0);
    run = snapshot_in(dump_of(snapshot()));
  }
  const Snapshot whole = snapshot({.since_start = true});
  ASSERT_GT(whole.phases.at(0).duration.value().count, runs.back().phases.at(0).duration.value().count);
  EXPECT_EQ(figures_of(merge(runs)), figures_of(whole));
}

INSTANTIATE_TEST_SUITE_P(Seed, MergedRuns, ::testing::Range(1U, 9U));

}  // namespace
}  // namespace observatory
