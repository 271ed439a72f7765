// A row's total is the time from entry to return, at any depth of recursion and past any limit.
#include <map>
#include <random>

#include "readings.h"

namespace observatory {
namespace {

class Recursion : public Timed {
 protected:
  void expression(int brackets) {
    OBS_PHASE("expression");
    OBS_PHASE("operand");
    if (brackets > 0) return expression(brackets - 1);
    call("lookup", 100ns);
  }

  void cycle(int names, int depth) {
    if (depth == 0) return pass(1ns);
    const Phase phase(std::to_string(depth % names));
    cycle(names, depth - 1);
  }
};

TEST_F(Recursion, FoldsUnderTheDeepestRealAncestorInTheProcessAndInACapture) {
  set_limits({.repeats = 1});
  Capture parse("parse");
  expression(4);
  const Snapshot run = parse.finish();
  const std::string stem = "parse/expression/operand";
  const auto expected = ElementsAre(
      "parse calls=1 total=100 self=0", "parse/expression calls=1 total=100 self=0", stem + " calls=1 total=100 self=0",
      stem + "/(overflow) calls=0 total=100 self=0", stem + "/(overflow)/expression calls=4 total=0 self=0",
      stem + "/(overflow)/operand calls=4 total=0 self=0", stem + "/(overflow)/lookup calls=1 total=100 self=100");
  EXPECT_THAT(rows(), expected);
  EXPECT_THAT(rows(run), expected);
  EXPECT_THAT(rows(snapshot().slowest.at(0).runs.at(0).phases), expected);
}

TEST_F(Recursion, IsNeverBlamedOnTheLimitsOfDepthOrPathsAndLeavesRoomForOtherPhases) {
  set_limits({.depth = 20, .repeats = 100, .paths = 100});
  cycle(15, 100);
  for (int i = 0; i < 5; ++i) {
    const Phase phase("again " + std::to_string(i));
    cycle(2, 100);
  }
  OBS_PHASE("late");
  cycle(5, 5);
  EXPECT_EQ(row({"late", "0", "4", "3", "2", "1"}).self_ns, 1U);
  EXPECT_THAT(problems(), ::testing::AllOf(::testing::Not(IsEmpty()), ::testing::Each(HasSubstr("repeat_limit"))));
}

TEST_F(Recursion, RowsThatLoseTimeOnceTheAllowanceIsUsedUpSaySo) {
  set_limits({.paths = 2});
  call("whole", 5ns);
  {
    OBS_PHASE("outer");
    for (const char* name : {"a", "b", "c", "d"}) call(name, 10ns);
  }
  EXPECT_EQ(row({"outer"}).total_ns, 30U);
  EXPECT_EQ(row({"(overflow)", "d"}).self_ns, 10U);
  EXPECT_TRUE(row({"outer"}).incomplete);
  EXPECT_FALSE(row({"whole"}).incomplete);
  EXPECT_EQ(problems().back(), "overflow_limit x1");
}

/// Random walks through a cycle of names, whose length is the parameter.
class RandomRecursion : public Timed, public ::testing::WithParamInterface<int> {
 protected:
  struct Sums {
    std::uint64_t calls = 0;
    std::uint64_t self_ns = 0;
    bool operator==(const Sums& other) const = default;
  };

  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }

  void descend(std::uint64_t place, int depth) {
    const std::string name = std::to_string(place % static_cast<std::uint64_t>(GetParam()));
    const Phase phase(name);
    const std::uint64_t ns = below(1000);
    pass(std::chrono::nanoseconds(ns));
    ++by_name_[name].calls;
    by_name_[name].self_ns += ns;
    all_ns_ += ns;
    if (depth == 0) return;
    descend(place + (below(5) == 0 ? below(15) : 1), depth - 1);
    if (below(10) == 0) descend(below(15), depth / 4);
  }

  void check(const Snapshot& tree) {
    std::map<std::string, Sums> by_name;
    for_each_row(tree.phases, [&](const std::string& path, const PhaseStats& phase) {
      if (phase.overflow) return;
      if (phase.name != "run") {
        by_name[phase.name].calls += phase.calls;
        by_name[phase.name].self_ns += phase.self_ns;
      }
      if (path.find("(overflow)") != std::string::npos) return;
      EXPECT_TRUE(phase.incomplete ? phase.total_ns <= phase.duration->sum_ns
                                   : phase.total_ns == phase.duration->sum_ns)
          << path;
    });
    EXPECT_TRUE(by_name == by_name_);
    EXPECT_EQ(row({"run"}, tree).duration->sum_ns, all_ns_);
    EXPECT_EQ(row({"run"}, tree).incomplete, tree.find_phase({"(overflow)"}) != nullptr);
  }

 private:
  std::mt19937_64 random_{static_cast<std::uint64_t>(GetParam())};
  std::map<std::string, Sums> by_name_;
  std::uint64_t all_ns_ = 0;
};

TEST_P(RandomRecursion, TotalIsEntryToReturnAndSumsByNameAreExact) {
  set_limits({.depth = 1 + below(12), .repeats = 1 + below(4), .paths = std::size_t{4} << below(9)});
  Capture run("run");
  for (int i = 0; i < 20; ++i) descend(below(15), 100);
  check(run.finish());
  check(snapshot());
}

INSTANTIATE_TEST_SUITE_P(Names, RandomRecursion, ::testing::Range(1, 16));

}  // namespace
}  // namespace observatory
