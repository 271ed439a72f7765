#include "readings.h"

namespace observatory {
namespace {

class Captures : public Timed {
 protected:
  void query(int ns) {
    const Capture run("query", "q" + std::to_string(ns));
    call("scan", std::chrono::nanoseconds(ns));
  }

  static std::vector<std::string> details(const std::vector<SlowRun>& runs) {
    std::vector<std::string> texts;
    texts.reserve(runs.size());
    for (const SlowRun& run : runs) texts.push_back(run.detail);
    return texts;
  }
};

TEST_F(Captures, GiveThatRunAloneAndLeaveTheGlobalNumbersWhole) {
  OBS_PHASE("serve");
  record_allocation(1000);
  query(500);
  Capture run("query", "select 1");
  pass(1ns);
  {
    OBS_PHASE("scan");
    OBS_PHASE_COUNT("rows", 7);
    record_allocation(64);
    pass(10ns);
  }
  std::thread([&] { call("elsewhere", 0ns); }).join();
  const Snapshot one = run.finish();
  EXPECT_THAT(rows(one), ElementsAre("query calls=1 total=11 self=1", "query/scan calls=1 total=10 self=10"));
  EXPECT_EQ(one.elapsed_ns, 11U);
  EXPECT_THAT(row({"query", "scan"}, one).counters, ElementsAre(::testing::FieldsAre("rows", 7)));
  EXPECT_THAT(series("rows", one), ElementsAre("=7"));
  EXPECT_EQ(memory(row({"query"}, one)), "64/64/1064 select 1");
  EXPECT_EQ(row({"query", "scan"}, one).duration->max_ns, 10U);
  EXPECT_THAT(rows(), Contains("serve/query/scan calls=2 total=510 self=510"));
  EXPECT_THAT(series("rows"), ElementsAre("=7"));
  EXPECT_THAT(rows(run.finish()), IsEmpty());
}

TEST_F(Captures, NestAndSpanAReset) {
  Capture outer("run");
  call("step", 1ns);
  Capture inner("run");
  call("step", 10ns);
  reset();
  call("step", 100ns);
  EXPECT_THAT(rows(inner.finish()), ElementsAre("run calls=1 total=110 self=0", "run/step calls=2 total=110 self=110"));
  EXPECT_THAT(rows(outer.finish()), ElementsAre("run calls=2 total=111 self=0", "run/step calls=3 total=111 self=111"));
  EXPECT_THAT(rows(), ElementsAre("run calls=2 total=100 self=0", "run/step calls=1 total=100 self=100"));
}

TEST_F(Captures, HaveTheirOwnTreeWhereTheProcessHasRunOutOfDepth) {
  set_limits({.depth = 2});
  OBS_PHASE("a");
  OBS_PHASE("b");
  Capture run("run");
  call("step", 3ns);
  EXPECT_THAT(rows(run.finish()), ElementsAre("run calls=1 total=3 self=0", "run/step calls=1 total=3 self=3"));
}

TEST_F(Captures, TheTenSlowestAreKeptWithTheirTrees) {
  OBS_PHASE("serve");
  for (const int ns : {5, 12, 1, 7, 3, 11, 2, 9, 13, 4, 8, 6, 10}) query(ns);
  const SlowestRuns slowest = snapshot().slowest.at(0);
  EXPECT_EQ(slowest.name, "query");
  EXPECT_THAT(details(slowest.runs), ElementsAre("q13", "q12", "q11", "q10", "q9", "q8", "q7", "q6", "q5", "q4"));
  EXPECT_EQ(details(slowest.recent), details(slowest.runs));
  EXPECT_EQ(slowest.runs[0].duration_ns, 13U);
  EXPECT_THAT(slowest.runs[0].path, ElementsAre("serve", "query"));
  EXPECT_THAT(rows(slowest.runs[0].phases),
              ElementsAre("query calls=1 total=13 self=0", "query/scan calls=1 total=13 self=13"));
  EXPECT_THAT(snapshot({.slowest = false}).slowest, IsEmpty());
}

TEST_F(Captures, RunsThatAreNotKeptCountInFullAndLeaveNothingBehind) {
  const auto run = [&](const std::string& detail, int ns) {
    const Capture capture("query", detail);
    OBS_PHASE("scan");
    OBS_PHASE_COUNT("rows", 2);
    record_allocation(10);
    pass(std::chrono::nanoseconds(ns));
    record_free(10);
  };
  OBS_PHASE("serve");
  for (int i = 0; i < 10; ++i) run("kept", 20);
  for (int i = 0; i < 100; ++i) run("dropped", 10);
  {
    OBS_PHASE("idle");
    record_allocation(5);
    record_free(5);
  }
  run("slowest", 21);

  EXPECT_THAT(rows(),
              ElementsAre("serve calls=0 open=1 total=1221 self=0", "serve/query calls=111 total=1221 self=0",
                          "serve/query/scan calls=111 total=1221 self=1221", "serve/idle calls=1 total=0 self=0"));
  EXPECT_EQ(row({"serve", "query", "scan"}).counters.at(0).value, 222U);
  EXPECT_EQ(memory(row({"serve", "query"})), "1110/10/10 kept");
  EXPECT_EQ(memory(row({"serve", "idle"})), "5/5/5");
  const std::vector<SlowRun> kept = snapshot().slowest.at(0).runs;
  EXPECT_THAT(details(kept), ::testing::Not(Contains("dropped")));
  EXPECT_EQ(kept.at(0).detail, "slowest");
  EXPECT_THAT(rows(kept[0].phases),
              ElementsAre("query calls=1 total=21 self=0", "query/scan calls=1 total=21 self=21"));
  EXPECT_EQ(kept[0].phases[0].children[0].counters.at(0).value, 2U);
  EXPECT_EQ(memory(kept[0].phases[0].children[0]), "10/10/10 slowest");
}

TEST_F(Captures, RunThatIsNotKeptStillSetsPeaksAndGivesBackTheOuterDetail) {
  const auto run = [&](const std::string& detail, int ns, std::size_t bytes) {
    const Capture capture("query", detail);
    record_allocation(bytes);
    pass(std::chrono::nanoseconds(ns));
    record_free(bytes);
  };
  Phase serve("serve");
  serve.set_detail("client");
  for (int i = 0; i < 10; ++i) run("kept", 20, 10);
  for (int i = 0; i < 3; ++i) run("dropped", 10, 10);
  run("largest", 10, 30);
  record_allocation(100);
  run("on top", 10, 20);
  record_free(100);
  {
    OBS_PHASE("reply");
    record_allocation(5);
    record_free(5);
  }
  serve.end();

  EXPECT_EQ(memory(row({"serve", "query"})), "180/30/120 largest");
  EXPECT_EQ(memory(row({"serve", "reply"})), "5/5/5 client");
  EXPECT_EQ(memory(row({"serve"})), "285/120/120 client");
  EXPECT_THAT(details(snapshot().slowest.at(0).runs), ::testing::Each("kept"));
}

TEST_F(Captures, DetailOfAnyLengthIsKeptWholeWhileTheStackGrows) {
  const std::string letters = "abcdefghijklmnopqrstuvwxy";
  for (std::size_t size = 1; size <= letters.size(); ++size) {
    const std::string detail = letters.substr(letters.size() - size);
    const Capture capture("query", detail);
    std::vector<std::optional<Phase>> steps(4 * size);
    for (std::optional<Phase>& step : steps) step.emplace("step");
    record_allocation(size);
    record_free(size);
    for (std::size_t i = steps.size(); i-- > 0;) steps[i].reset();
    EXPECT_EQ(row({"query", "step"}).memory->peak_detail, detail);
  }
}

TEST_F(Captures, RecentRunsAgeOutAndWindowsAndResetsLeaveOutOlderOnes) {
  for (int ns = 100; ns < 120; ++ns) query(ns);
  const Snapshot earlier = snapshot();
  pass(3min);
  query(1);
  EXPECT_EQ(snapshot().slowest.at(0).recent.at(0).detail, "q119");
  pass(3min);
  query(2);
  const Snapshot later = snapshot();
  EXPECT_EQ(later.slowest.at(0).runs.at(0).detail, "q119");
  EXPECT_THAT(details(later.slowest.at(0).recent), ElementsAre("q2", "q1"));
  EXPECT_THAT(details((later - earlier).slowest.at(0).runs), ElementsAre("q2", "q1"));
  reset();
  EXPECT_THAT(snapshot().slowest, IsEmpty());
  query(3);
  EXPECT_THAT(details(snapshot().slowest.at(0).runs), ElementsAre("q3"));
}

TEST_F(Captures, KeptRunsAreBoundedAndStillAddUp) {
  {
    const Capture run("wide");
    for (int i = 1; i <= 1000; ++i) call(std::to_string(i), std::chrono::nanoseconds(i));
  }
  const PhaseStats kept = snapshot().slowest.at(0).runs.at(0).phases.at(0);
  EXPECT_EQ(kept.total_ns, 500500U);
  ASSERT_EQ(kept.children.size(), 128U);
  EXPECT_EQ(kept.children[0].name, "874");
  EXPECT_THAT(rows(kept.children), Contains("(overflow) calls=873 total=381501 self=381501"));
}

TEST_F(Captures, OfTheFastestNameGiveWayOnceThereAreTooManyNames) {
  const auto run_for = [&](const std::string& name, int ns) {
    const Capture run(name);
    call("work", std::chrono::nanoseconds(ns));
  };
  const auto is_kept = [](const char* name) {
    return std::ranges::any_of(snapshot().slowest, [&](const SlowestRuns& list) { return list.name == name; });
  };
  for (int i = 0; i < 300; ++i) run_for(std::to_string(i), 1000 - i);
  EXPECT_THAT(problems(), IsEmpty());
  for (int i = 0; i < 3; ++i) run_for("late", 701);
  EXPECT_FALSE(is_kept("late"));
  EXPECT_THAT(problems(), ElementsAre("slowest_limit x1"));
  run_for("late", 702);
  EXPECT_TRUE(is_kept("late") && is_kept("298") && !is_kept("299"));
  run_for("299", 5000);
  EXPECT_TRUE(is_kept("299"));
  EXPECT_EQ(snapshot().slowest.size(), 300U);
  reset();
  run_for("after the reset", 1);
  EXPECT_TRUE(is_kept("after the reset"));
  EXPECT_THAT(problems(), IsEmpty());
}

TEST_F(Captures, OfANameThatReturnsListNoRunThatALostOneMayHaveBeaten) {
  const auto run_for = [&](const std::string& name, int ns) {
    const Capture run(name);
    call("work", std::chrono::nanoseconds(ns));
  };
  const auto listed = [](std::vector<SlowRun> SlowestRuns::*ranking) {
    const Snapshot now = snapshot();
    std::vector<std::uint64_t> durations;
    for (const SlowestRuns& list : now.slowest) {
      if (list.name == "back")
        std::ranges::transform(list.*ranking, std::back_inserter(durations), &SlowRun::duration_ns);
    }
    return durations;
  };
  run_for("back", 900);
  for (int i = 0; i < 300; ++i) run_for(std::to_string(i), 1000);
  for (const int ns : {5000, 2, 1500}) run_for("back", ns);
  EXPECT_THAT(listed(&SlowestRuns::runs), ElementsAre(5000, 1500));
  EXPECT_THAT(listed(&SlowestRuns::recent), ElementsAre(5000, 1500));
  pass(std::chrono::minutes(6));
  run_for("back", 3);
  EXPECT_THAT(listed(&SlowestRuns::runs), ElementsAre(5000, 1500));
  EXPECT_THAT(listed(&SlowestRuns::recent), ElementsAre(3));
}

}  // namespace
}  // namespace observatory
