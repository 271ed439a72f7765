// What `observatory diff` makes of changes to a program's tree.
#include <gmock/gmock.h>

#include "diff/comparison.h"
#include "diff/comparison_text.h"

namespace observatory::cli {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

PhaseStats taking(std::string name, double ms, std::vector<PhaseStats> children = {}, std::uint64_t calls = 1) {
  return {.name = std::move(name), .calls = calls, .self_ns = ms * 1e6, .children = std::move(children)};
}

Snapshot program(std::vector<PhaseStats> phases, double outside_ms = 0) {
  return {.elapsed_ns = 1e9, .phases = std::move(phases), .outside_ns = outside_ms * 1e6};
}

/// Ten runs of each, without noise.
Comparison compared(const Snapshot& before, const Snapshot& after, CompareOptions options = {},
                    RunSelection selection = {}) {
  Runs runs(std::move(selection));
  for (int run = 0; run < 10; ++run) {
    runs.add(Side::before, before);
    runs.add(Side::after, after);
  }
  return compare(runs, options);
}

/// The last names of the paths with this verdict.
std::vector<std::string> with(Verdict verdict, const Comparison& comparison) {
  std::vector<std::string> names;
  for (const PathChange& row : comparison.paths) {
    if (row.verdict == verdict) names.push_back(row.path.back());
  }
  return names;
}

TEST(Verdicts, ANewPhaseCountsTowardItsSharedAncestorAndIsNamedThere) {
  const Comparison comparison =
      compared(program({taking("a", 10), taking("b", 990)}),
               program({taking("a", 10, {taking("x", 1, {taking("y", 19)})}), taking("b", 990)}));
  EXPECT_EQ(comparison.total.verdict, Verdict::same);
  EXPECT_THAT(with(Verdict::slower, comparison), ElementsAre("a"));
  EXPECT_THAT(as_text(comparison), HasSubstr("\na\n  includes the new a / x / y, 19.0 ms\n"));
  EXPECT_THAT(as_json(comparison), HasSubstr(R"("causes":[["a","x","y"]])"));
}

TEST(Verdicts, ARenamedPhaseIsJudgedByItsTime) {
  EXPECT_FALSE(compared(program({taking("parse", 100)}), program({taking("parsing", 100)})).fails());
  const Comparison comparison = compared(program({taking("parse", 100)}), program({taking("parsing", 300)}));
  EXPECT_THAT(as_text(comparison), StartsWith("Slower as a whole: +200.0% (95% interval +200.0% to +200.0%)."));
}

TEST(Verdicts, AddingOrRemovingAMarkerChangesNothing) {
  const Snapshot marked = program({taking("a", 10, {taking("b", 90, {taking("c", 50)})})}, 5);
  for (const Snapshot& other :
       {program({taking("a", 100, {taking("c", 50)})}, 5), program({taking("b", 90, {taking("c", 50)})}, 15)}) {
    for (const bool by_name : {false, true}) {
      for (const Comparison& comparison :
           {compared(marked, other, {.by_name = by_name}), compared(other, marked, {.by_name = by_name})}) {
        EXPECT_EQ(comparison.total.verdict, Verdict::same);
        EXPECT_EQ(comparison.count(Verdict::slower) + comparison.count(Verdict::faster), 0U);
      }
    }
  }
}

TEST(Verdicts, ATaskThatWaitsLongerIsSlowerWhereItWaits) {
  const auto waiting = [](double wait_ns) {
    Snapshot run = program({taking("request", 1, {taking("backend", 1)})});
    run.phases[0].wait_ns = run.phases[0].children[0].wait_ns = wait_ns;
    return run;
  };
  const Comparison comparison = compared(waiting(8e6), waiting(80e6));
  EXPECT_NEAR(comparison.total.change, 7.2, 1e-9);
  EXPECT_THAT(with(Verdict::slower, comparison), ElementsAre("backend"));
}

TEST(Verdicts, TimeThatOnlyMovedIsMoved) {
  const auto collecting = [](double in_a, double in_b) {
    Snapshot run = program({taking("a", 100), taking("b", 100)});
    if (in_a != 0) run.phases[0].children.push_back(taking("gc", in_a));
    if (in_b != 0) run.phases[1].children.push_back(taking("gc", in_b));
    return run;
  };
  const Comparison wholly = compared(collecting(50, 0), collecting(0, 50));
  EXPECT_THAT(with(Verdict::moved, wholly), ElementsAre("a", "b"));
  EXPECT_THAT(as_text(wholly), HasSubstr("\nb\n  has gc that ran elsewhere before\n"));
  EXPECT_THAT(with(Verdict::moved, compared(collecting(50, 5), collecting(5, 50))), ElementsAre("gc", "gc"));
  EXPECT_THAT(with(Verdict::slower, compared(collecting(50, 0), collecting(0, 70))), ElementsAre("b"));
  EXPECT_THAT(with(Verdict::same, compared(collecting(50, 5), collecting(5, 50), {.by_name = true})),
              ElementsAre("a", "b", "gc"));
}

TEST(Verdicts, ARemovedMarkerDoesNotExcuseItsNamesake) {
  const Comparison comparison =
      compared(program({taking("a", 10, {taking("lock", 50)}), taking("b", 10, {taking("lock", 50)})}),
               program({taking("a", 60), taking("b", 10, {taking("lock", 100)})}));
  EXPECT_THAT(with(Verdict::slower, comparison), ElementsAre("lock"));
}

TEST(Verdicts, ALoopOfFixedLengthThatSleepsOutsidePhasesIsJudgedByItsPhases) {
  EXPECT_FALSE(compared(program({taking("frame", 10)}, 6), program({taking("frame", 5)}, 11)).fails());
  EXPECT_TRUE(compared(program({taking("frame", 5)}, 11), program({taking("frame", 10)}, 6)).fails());
  EXPECT_TRUE(compared(program({taking("frame", 10)}, 6), program({taking("frame", 10)}, 11)).fails());
}

TEST(Verdicts, PerCallTheWholeAllowsForTheLoadAndHasTheNewPhases) {
  const Snapshot before = program({taking("get", 100, {}, 100), taking("put", 100, {}, 10)});
  Snapshot after = program({taking("get", 100, {}, 100), taking("put", 500, {}, 50)});
  EXPECT_EQ(compared(before, after, {.per_call = true}).total.verdict, Verdict::same);
  after.phases.push_back(taking("audit", 60));
  EXPECT_NEAR(compared(before, after, {.per_call = true}).total.change, 0.1, 1e-9);
  EXPECT_THAT(as_text(compared(before, program({taking("other", 1)}), {.per_call = true})), StartsWith("Cannot tell"));
}

TEST(Verdicts, AnIdlePhaseNeitherFailsNorHidesASlowdownWhicheverSideMarksIt) {
  const auto serving = [](int epoll, int work, bool is_marked) {
    Snapshot run = program({taking("epoll", epoll), taking("work", work)}, 0);
    run.phases[0].idle = is_marked;
    return run;
  };
  EXPECT_FALSE(compared(serving(100, 10, true), serving(900, 10, true)).fails());
  EXPECT_THAT(as_text(compared(serving(900, 10, false), serving(890, 20, true))),
              ::testing::ContainsRegex("^Slower .* only one side marks as idle is left out of both"));
}

TEST(Verdicts, MarkingOrRenamingAWaitAsIdleIsNoChangeAndNorIsANewOne) {
  const auto looping = [](int self, const char* wait_name, int wait, bool is_idle) {
    Snapshot run = program({taking("loop", self, {taking(wait_name, wait)})}, 0);
    run.phases[0].children[0].idle = is_idle;
    return run;
  };
  const auto verdict = [](const Snapshot& before, const Snapshot& after) {
    return compared(before, after).total.verdict;
  };
  const Snapshot marked = looping(10, "epoll", 100, true);
  for (const Snapshot& other : {program({taking("loop", 110)}, 0), looping(10, "poll", 100, false),
                                looping(10, "poll", 900, true), program({taking("loop", 10)}, 0)}) {
    EXPECT_EQ(verdict(other, marked), Verdict::same);
    EXPECT_EQ(verdict(marked, other), Verdict::same);
  }
}

TEST(Verdicts, OneThatRestsOnWhetherTheOtherSideHasAWaitUnmarkedIsUnsure) {
  const auto serving = [](int loop, int wait, int work = 40) {
    Snapshot run = program({taking("loop", loop), taking("work", work)}, 0);
    if (wait != 0) run.phases[0].children.emplace_back(taking("epoll", wait)).idle = true;
    return run;
  };
  for (const Comparison& unclear :
       {compared(serving(10, 100), serving(30, 0)), compared(serving(30, 0), serving(10, 100)),
        compared(serving(110, 0), serving(70, 100))}) {
    EXPECT_TRUE(unclear.rests_on_idle);
    EXPECT_EQ(unclear.count(Verdict::slower) + unclear.count(Verdict::faster), 0U);
    EXPECT_THAT(as_text(unclear), ::testing::ContainsRegex("^Cannot tell whether the whole changed\\..* unmarked"));
  }
  EXPECT_EQ(compared(serving(10, 100), serving(30, 0, 400)).total.verdict, Verdict::slower);
  EXPECT_EQ(compared(serving(10, 100), serving(15, 0)).total.verdict, Verdict::slower);
  EXPECT_THAT(as_text(compared(serving(10, 100), serving(150, 0))),
              ::testing::ContainsRegex("^Slower .* only one side has is counted"));
}

TEST(Verdicts, AFilterLeavesOutTheParentsOfWhatItMatches) {
  EXPECT_FALSE(compared(program({taking("a", 10, {taking("b", 10)})}, 1),
                        program({taking("a", 90, {taking("b", 10)})}, 90), {}, {.filter = "b"})
                   .fails());
}

TEST(Verdicts, MemoryFailsOnALeakOfBytesThatWereAllocatedBeforeToo) {
  const auto holding = [](double live) {
    Snapshot run{.heap_profiled_ns = 1};
    run.phases.push_back({.name = "load", .calls = 1, .heap = HeapStats{4e8, live, live}});
    return run;
  };
  const Comparison comparison = compared(holding(1e8), holding(2e8), {}, {Quantity::bytes});
  EXPECT_EQ(comparison.total.verdict, Verdict::same);
  EXPECT_TRUE(comparison.fails());
  EXPECT_THAT(as_text(comparison), ::testing::StartsWith("Live bytes: Larger as a whole: +100.0%"));
  EXPECT_TRUE(compared(holding(0), holding(2e8), {}, {Quantity::bytes}).fails());
  EXPECT_FALSE(compared(holding(0), holding(0), {}, {Quantity::bytes}).fails());
}

TEST(Verdicts, MemoryChargesBytesToThePhaseThatAllocatesThem) {
  const auto allocating = [](double bytes) {
    Snapshot run = program({taking("a", 1, {taking("b", 1)})}, 1);
    run.phases[0].memory = MemoryStats{1024 + bytes};
    run.phases[0].children[0].memory = MemoryStats{bytes};
    return run;
  };
  const Comparison comparison = compared(allocating(1024), allocating(2048), {}, {Quantity::bytes});
  EXPECT_THAT(with(Verdict::slower, comparison), ElementsAre("b"));
  EXPECT_THAT(as_text(comparison), StartsWith("Larger as a whole: +50.0%"));
  EXPECT_THAT(as_json(comparison), HasSubstr(R"("before_bytes":2048,"after_bytes":3072)"));
  EXPECT_THAT(as_text(compared(allocating(0), allocating(2048), {}, {Quantity::bytes})), HasSubstr("from 0"));
}

TEST(Verdicts, ASlowerPhaseListsTheFunctionsThatGrew) {
  const auto sampled = [](std::uint64_t hash_ms) {
    Snapshot run = program({taking("a", 20.0 + static_cast<double>(hash_ms))});
    run.functions_profiled_ns = run.elapsed_ns;
    run.phases[0].functions = {{"main", "", 1, (20 + hash_ms) * 1'000'000, {{"hash", "", 2, hash_ms * 1'000'000}}}};
    return run;
  };
  EXPECT_THAT(as_text(compared(sampled(10), sampled(40))), HasSubstr("\na\n  sampled 10.0 ms -> 40.0 ms in hash\n\n"));
  EXPECT_THAT(compared(program({taking("a", 30)}), sampled(40)).paths.at(0).functions, ::testing::IsEmpty());
}

TEST(Verdicts, AStallInSomeRunsIsNotPlainGoodNews) {
  Runs runs;
  for (int run = 0; run < 10; ++run) {
    runs.add(Side::before, program({taking("work", 100)}));
    runs.add(Side::after, program({taking("work", run < 2 ? 1000 : 100)}));
  }
  EXPECT_THAT(as_text(compare(runs, {})), HasSubstr("Yet 2 runs after were slower than any before.\n"));
}

TEST(Verdicts, TheSameWorkOnFewerThreadsIsNotPlainGoodNews) {
  Snapshot serial = program({taking("work", 4000)});
  serial.elapsed_ns = 4e9;
  EXPECT_THAT(as_text(compared(program({taking("work", 4000)}), serial)), HasSubstr("a run takes longer: +300.0%."));
}

}  // namespace
}  // namespace observatory::cli
