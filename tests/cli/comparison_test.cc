// The statistics of `observatory diff`, against enumeration and on seeded simulations.
#include "diff/comparison.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <random>

#include "diff/rank_test.h"

namespace observatory::cli {
namespace {

TEST(RankTest, PIsTheShareOfOrderingsThatAreAsExtreme) {
  constexpr unsigned size = 10;
  std::vector<std::pair<int, double>> orderings;
  RankTest test;
  for (unsigned chosen = 0; chosen < 1U << size; ++chosen) {
    if (std::popcount(chosen) != 4) continue;
    BySide<std::vector<double>> ranks;
    for (unsigned rank = 0; rank < size; ++rank)
      ranks[(chosen >> rank & 1U) != 0 ? Side::before : Side::after].push_back(rank + 1);
    const int distance =
        std::abs(static_cast<int>(std::accumulate(ranks.before.begin(), ranks.before.end(), 0.0)) - 22);
    const RankResult result = test.compare(ranks.before, ranks.after);
    EXPECT_EQ(result.p <= significance, result.low > 1 || result.high < 1);
    orderings.emplace_back(distance, result.p);
  }
  for (const auto& [distance, p] : orderings) {
    const auto as_extreme =
        std::ranges::count_if(orderings, [least = distance](const auto& one) { return one.first >= least; });
    EXPECT_NEAR(p, static_cast<double>(as_extreme) / 210, 1e-12);
  }
}

TEST(RankTest, TheApproximationTakesOverWithoutAStep) {
  const auto p_for = [](std::size_t runs) {
    BySide<std::vector<double>> values{std::vector<double>(runs), std::vector<double>(runs)};
    std::iota(values.before.begin(), values.before.end(), 1);
    std::iota(values.after.begin(), values.after.end(), 7.5);
    return RankTest().compare(values.before, values.after).p;
  };
  for (std::size_t runs = 49; runs < 55; ++runs) EXPECT_NEAR(p_for(runs + 1) / p_for(runs), 1.03, 0.03) << runs;
}

TEST(RankTest, HolmScalesByTheTestsThatAreLeft) {
  EXPECT_EQ(corrected_for_number({0.5, 0.0625, 0.625, 0.03125}, {0.25, 0.25, 0.25, 0.25}),
            (std::vector<double>{1, 0.1875, 1, 0.125}));
  EXPECT_EQ(corrected_for_number({0.0625, 0.125}, {0.125, 0.875}), (std::vector<double>{0.125 / 0.875, 0.125 / 0.875}));
}

TEST(RankTest, TheChangeIsInsideItsIntervalOnAMachineWithTwoSpeeds) {
  // The medians are 27% apart.
  const RankResult result = RankTest().compare({100, 100, 100, 100, 100, 100, 125, 125, 125, 125},
                                               {102, 102, 102, 102, 127, 127, 127, 127, 127, 127});
  EXPECT_NEAR(result.ratio, 1.02, 0.005);
  EXPECT_GE(result.ratio, result.low);
  EXPECT_LE(result.ratio, result.high);
}

constexpr int simulated_paths = 100;
constexpr int trials = 100;

enum class Machine { steady, one_cold_run, two_speeds };

struct Scenario {
  Machine machine = Machine::steady;
  bool equal_paths = false;  ///< Otherwise the nth has 1/n of the first.
  int slowed_path = -1;      ///< It gets 10% slower.
  double slowdown = 0;       ///< Of every path.
  double new_share = 0;      ///< Of the whole, in a new phase.
};

/// Each path has 3% noise of its own.
Snapshot simulate_run(std::mt19937_64& random, const Scenario& scenario, bool is_after, double speed) {
  std::normal_distribution<double> noise(1, 0.03);
  Snapshot run;
  run.phases.reserve(simulated_paths + 1);
  double whole_ns = 0;
  for (int i = 0; i < simulated_paths; ++i) {
    const double usual_ns = speed * 1e9 / (scenario.equal_paths ? 1 : i + 1);
    const double slowdown = is_after ? scenario.slowdown + (i == scenario.slowed_path ? 0.1 : 0) : 0;
    run.phases.push_back({.name = std::to_string(i), .calls = 1, .self_ns = usual_ns * (1 + slowdown) * noise(random)});
    whole_ns += usual_ns;
  }
  if (is_after && scenario.new_share != 0) {
    run.phases.push_back({.name = "new", .calls = 1, .self_ns = whole_ns * scenario.new_share * noise(random)});
  }
  return run;
}

/// Ten runs a side.
Comparison simulate(std::mt19937_64& random, const Scenario& scenario) {
  Runs runs;
  for (const Side side : {Side::before, Side::after}) {
    for (int repeat = 0; repeat < 10; ++repeat) {
      double speed = scenario.machine == Machine::two_speeds && random() % 2 == 0 ? 1.25 : 1;
      if (scenario.machine == Machine::one_cold_run && side == Side::before && repeat == 0) speed = 2.5;
      runs.add(side, simulate_run(random, scenario, side == Side::after, speed));
    }
  }
  return compare(runs, {});
}

/// In every other trial the paths are equal, unless one of them is to be large.
int count_failures(const char* title, Scenario scenario) {
  std::mt19937_64 random(1);
  int failed = 0;
  for (int trial = 0; trial < trials; ++trial) {
    scenario.equal_paths = scenario.slowed_path < 0 && trial % 2 == 0;
    const Comparison comparison = simulate(random, scenario);
    failed += comparison.fails() ? 1 : 0;
    EXPECT_GE(comparison.total.change, comparison.total.low);
    EXPECT_LE(comparison.total.change, comparison.total.high);
  }
  std::printf("%s: %d of %d failed the gate\n", title, failed, trials);
  return failed;
}

TEST(Simulation, AtMostOneUnchangedPairInTwentyFails) {
  EXPECT_LE(count_failures("unchanged", {}), trials / 20);
  EXPECT_LE(count_failures("unchanged, one cold run", {Machine::one_cold_run}), trials / 20);
  EXPECT_LE(count_failures("unchanged, two speeds", {Machine::two_speeds}), trials / 20);
}

void expect_slowdowns_are_caught(Machine machine) {
  EXPECT_GE(count_failures("10% in one large path", {.machine = machine, .slowed_path = 0}), trials * 9 / 10);
  EXPECT_GE(count_failures("6% in all paths", {.machine = machine, .slowdown = 0.06}), trials * 9 / 10);
  EXPECT_GE(count_failures("a new phase worth 6%", {.machine = machine, .new_share = 0.06}), trials * 9 / 10);
}

TEST(Simulation, NineSlowdownsInTenAreCaught) { expect_slowdowns_are_caught(Machine::steady); }

TEST(Simulation, NineSlowdownsInTenAreCaughtAfterAColdRun) { expect_slowdowns_are_caught(Machine::one_cold_run); }

TEST(Simulation, ATenthSlowerInAnyOnePathIsCaughtNineTimesInTenAndIsNeverTheSame) {
  std::mt19937_64 random(2);
  int caught = 0;
  for (int trial = 0; trial < trials; ++trial) {
    for (const PathChange& row : simulate(random, {.equal_paths = trial % 2 == 0, .slowed_path = trial}).paths) {
      if (row.path[0] != std::to_string(trial)) continue;
      caught += row.verdict == Verdict::slower ? 1 : 0;
      EXPECT_NE(row.verdict, Verdict::same);
    }
  }
  std::printf("%d of %d slowdowns were caught\n", caught, trials);
  EXPECT_GE(caught, trials * 9 / 10);
}

}  // namespace
}  // namespace observatory::cli
