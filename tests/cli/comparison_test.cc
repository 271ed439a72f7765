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
      ranks[(chosen >> rank & 1U) != 0 ? Side::before : Side::after].push_back(rank);
    const int distance =
        std::abs(static_cast<int>(std::accumulate(ranks.before.begin(), ranks.before.end(), 0.0)) - 18);
    const RankResult result = test.compare(ranks.before, ranks.after);
    EXPECT_EQ(result.p <= significance, result.low > 0 || result.high < 0);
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
    std::iota(values.before.begin(), values.before.end(), 0);
    std::iota(values.after.begin(), values.after.end(), 6.5);
    return RankTest().compare(values.before, values.after).p;
  };
  for (std::size_t runs = 49; runs < 55; ++runs) EXPECT_NEAR(p_for(runs + 1) / p_for(runs), 1.03, 0.03) << runs;
}

TEST(RankTest, HolmScalesByTheTestsThatAreLeft) {
  EXPECT_EQ(corrected_for_number({0.5, 0.0625, 0.625, 0.03125}), (std::vector<double>{1, 0.1875, 1, 0.125}));
}

constexpr std::size_t simulated_paths = 100;
constexpr int trials = 100;

/// Ten runs a side with 3% noise. In every other trial the paths are equal, and in the rest the nth has 1/n of the
/// first.
Comparison simulate(std::mt19937_64& random, int trial, double slowdown) {
  std::normal_distribution<double> noise(1, 0.03);
  Snapshot run;
  for (std::size_t i = 0; i < simulated_paths; ++i) run.phases.push_back({.name = std::to_string(i), .calls = 1});
  Runs runs;
  for (const Side side : {Side::before, Side::after}) {
    for (int repeat = 0; repeat < 10; ++repeat) {
      for (int i = 0; PhaseStats & phase : run.phases) {
        const double factor = side == Side::after && i == trial ? 1 + slowdown : 1;
        phase.self_ns = static_cast<std::uint64_t>(1e9 / (trial % 2 == 0 ? 1 : i + 1) * factor * noise(random));
        ++i;
      }
      runs.add(side, run);
    }
  }
  return compare(runs, {});
}

TEST(Simulation, AtMostOneUnchangedPairInTwentyFails) {
  std::mt19937_64 random(1);
  int failed = 0;
  for (int trial = 0; trial < trials; ++trial) failed += simulate(random, trial, 0).count(Verdict::slower) != 0 ? 1 : 0;
  std::printf("%d of %d unchanged pairs failed\n", failed, trials);
  EXPECT_LE(failed, trials / 20);
}

TEST(Simulation, ATenthSlowerInOnePathIsCaughtNineTimesInTenAndIsNeverTheSame) {
  std::mt19937_64 random(2);
  int caught = 0;
  for (int trial = 0; trial < trials; ++trial) {
    for (const PathChange& row : simulate(random, trial, 0.1).paths) {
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
