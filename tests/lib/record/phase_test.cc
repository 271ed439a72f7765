#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <optional>
#include <random>

#include "readings.h"
#include "worker.h"

namespace observatory {
namespace {

using Phases = Timed;

TEST_F(Phases, SelfIsTimeAsTheInnermostPhase) {
  {
    OBS_PHASE("compile");
    pass(10ns);
    call("parse", 20ns);
    pass(1ns);
    call("emit", 5ns);
    call("parse", 30ns);
  }
  pass(1000ns);
  call("parse", 7ns);
  EXPECT_THAT(rows(), ElementsAre("compile calls=1 total=66 self=11", "compile/parse calls=2 total=50 self=50",
                                  "compile/emit calls=1 total=5 self=5", "parse calls=1 total=7 self=7"));
  EXPECT_THAT(problems(), IsEmpty());
  EXPECT_EQ(snapshot().clock, "manual");
}

TEST_F(Phases, RunningPhaseIsVisibleBeforeItEndsAndLookingChangesNothing) {
  OBS_PHASE("outer");
  pass(10ns);
  Phase inner("inner");
  pass(20ns);
  const auto expected =
      ElementsAre("outer calls=0 open=1 total=30 self=10", "outer/inner calls=0 open=1 total=20 self=20");
  EXPECT_THAT(rows(), expected);
  EXPECT_THAT(rows(), expected);
  EXPECT_FALSE(row({"outer", "inner"}).duration);
  pass(5ns);
  inner.end();
  inner.end();
  EXPECT_THAT(rows(), ElementsAre("outer calls=0 open=1 total=35 self=10", "outer/inner calls=1 total=25 self=25"));
  EXPECT_THAT(problems(), IsEmpty());
}

void recurse(Timed& test, int depth) {
  OBS_PHASE("walk");
  test.pass(10ns);
  if (depth > 1) recurse(test, depth - 1);
}

TEST_F(Phases, DirectRecursionCountsEveryCallAndTimeOnce) {
  recurse(*this, 1000);
  EXPECT_THAT(rows(), ElementsAre("walk calls=1000 total=10000 self=10000"));
  EXPECT_EQ(row({"walk"}).duration->count, 1U);
  EXPECT_EQ(row({"walk"}).duration->sum_ns, 10000U);
}

TEST_F(Phases, IndirectRecursionKeepsItsPath) {
  {
    OBS_PHASE("a");
    pass(1ns);
    OBS_PHASE("b");
    pass(2ns);
    call("a", 4ns);
  }
  EXPECT_THAT(rows(),
              ElementsAre("a calls=1 total=7 self=1", "a/b calls=1 total=6 self=2", "a/b/a calls=1 total=4 self=4"));
}

TEST_F(Phases, NamesInOneBufferThatDifferInOneByteStayApart) {
  std::string name;
  name.reserve(32);
  std::size_t names = 0;
  for (std::size_t size = 1; size <= 25; ++size) {
    for (std::size_t at = 0; at < size; ++at, ++names) {
      name.assign(size, 'a');
      for (int i = 0; i < 2; ++i) call(name, 1ns);
      name[at] = 'b';
      call(name, 1ns);
    }
  }
  const Snapshot now = snapshot();
  EXPECT_EQ(now.phases.size(), names + 25);
  for (const PhaseStats& phase : now.phases) {
    EXPECT_EQ(phase.calls, phase.name.find('b') == std::string::npos ? 2 * phase.name.size() : 1) << phase.name;
  }
}

TEST_F(Phases, DurationsDescribeFinishedCallsOnly) {
  call("step", 100ns);
  call("step", 0ns);
  call("step", 300ns);
  OBS_PHASE("step");
  pass(1s);
  const DurationStats duration = *row({"step"}).duration;
  EXPECT_EQ(duration.count, 3U);
  EXPECT_EQ(duration.sum_ns, 400U);
  EXPECT_EQ(duration.max_ns, 300U);
  EXPECT_THAT(duration.buckets,
              ElementsAre(::testing::FieldsAre(0, 1), ::testing::FieldsAre(104, 1), ::testing::FieldsAre(320, 1)));
}

TEST_F(Phases, BucketBoundsAreInclusive) {
  for (const int ns : {1, 2, 3, 15, 16, 17, 18, 19, 1024, 1025}) call("step", std::chrono::nanoseconds(ns));
  std::vector<std::uint64_t> bounds;
  const DurationStats duration = *row({"step"}).duration;
  for (const DurationBucket& bucket : duration.buckets) bounds.insert(bounds.end(), bucket.count, bucket.le_ns);
  EXPECT_THAT(bounds, ElementsAre(1, 2, 3, 15, 16, 18, 18, 20, 1024, 1152));
}

TEST_F(Phases, PercentilesAreWithinSevenPercent) {
  std::mt19937_64 random(1);
  for (int scale = 0; scale < 40; ++scale) {
    const std::string name = "scale " + std::to_string(scale);
    std::vector<std::uint64_t> times(200);
    for (std::uint64_t& ns : times) call(name, std::chrono::nanoseconds(ns = 1 + random() % (8ULL << scale)));
    std::sort(times.begin(), times.end());
    const DurationStats duration = *row({name}).duration;
    EXPECT_NEAR(duration.p50_ns, times[99], 0.07 * times[99]);
    EXPECT_NEAR(duration.p90_ns, times[179], 0.07 * times[179]);
    EXPECT_NEAR(duration.p99_ns, times[197], 0.07 * times[197]);
    EXPECT_EQ(duration.max_ns, times.back());
  }
}

TEST_F(Phases, ThreadsMergeByPathAndKeepTheirTotalsAfterExit) {
  {
    Worker worker;
    std::optional<Phase> theirs;
    worker.run([&] { theirs.emplace("work"); });
    call("work", 10ns);
    EXPECT_THAT(rows(), ElementsAre("work calls=1 open=1 total=20 self=20"));
    pass(5ns);
    worker.run([&] { theirs.reset(); });
  }
  EXPECT_THAT(rows(), ElementsAre("work calls=2 total=25 self=25"));
  EXPECT_EQ(row({"work"}).duration->max_ns, 15U);
  EXPECT_EQ(snapshot().threads.size(), 1U);
}

TEST_F(Phases, LiveThreadsShowTheirNameAndStack) {
  OBS_PHASE("outer");
  pass(10ns);
  OBS_PHASE("inner");
  OBS_PHASE("inner");
  pass(5ns);
  Worker worker;
  worker.run([] {
    OBS_COUNT("early");
    pthread_setname_np(pthread_self(), "named-late");
  });
  set_thread_name("a name of more than fifteen bytes");
  const std::vector<ThreadStats> threads = snapshot().threads;
  ASSERT_EQ(threads.size(), 2U);
  EXPECT_EQ(threads[0].id, static_cast<std::uint64_t>(gettid()));
  EXPECT_EQ(threads[0].name, "a name of more than fifteen bytes");
  EXPECT_THAT(threads[0].stack,
              ElementsAre(::testing::FieldsAre("outer", 15, false, ""), ::testing::FieldsAre("inner", 5, false, "")));
  EXPECT_EQ(threads[1].name, "named-late");
  EXPECT_THAT(threads[1].stack, IsEmpty());
}

TEST_F(Phases, OneThreadCanBeAskedFor) {
  Worker worker;
  std::uint64_t id = 0;
  call("mine", 1ns);
  worker.run([&] {
    id = static_cast<std::uint64_t>(gettid());
    call("theirs", 2ns);
  });
  EXPECT_THAT(rows(snapshot({.thread = id})), ElementsAre("theirs calls=1 total=2 self=2"));
  reset();
  call("theirs", 4ns);
  worker.run([&] { call("theirs", 8ns); });
  EXPECT_THAT(rows(snapshot({.thread = id})), ElementsAre("theirs calls=1 total=8 self=8"));
  EXPECT_THAT(snapshot({.thread = 0}).threads, IsEmpty());
}

TEST_F(Phases, ExceptionsUnwindExactly) {
  const auto fail = [&] {
    OBS_PHASE("outer");
    OBS_PHASE("inner");
    pass(3ns);
    throw std::runtime_error("failed");
  };
  EXPECT_THROW(fail(), std::runtime_error);
  pass(100ns);
  EXPECT_THAT(rows(), ElementsAre("outer calls=1 total=3 self=0", "outer/inner calls=1 total=3 self=3"));
  EXPECT_THAT(problems(), IsEmpty());
}

TEST_F(Phases, SwitchIsSafeToFlipWithPhasesOpen) {
  const Gauge gauge("level");
  Phase before("before");
  set_enabled(false);
  Phase during("during");
  OBS_COUNT("dropped");
  gauge.set(4);
  pass(10ns);
  set_enabled(true);
  call("after", 5ns);
  during.end();
  set_enabled(false);
  before.end();
  EXPECT_THAT(rows(), ElementsAre("before calls=1 total=15 self=10", "before/after calls=1 total=5 self=5"));
  EXPECT_THAT(series("level"), ElementsAre("=4"));
  EXPECT_EQ(snapshot().metrics.size(), 1U);
  EXPECT_THAT(problems(), IsEmpty());
}

TEST_F(Phases, RecordingLeavesErrnoAlone) {
  errno = EDOM;
  call("first", 1ns);
  OBS_COUNT("first");
  EXPECT_EQ(errno, EDOM);
}

TEST_F(Phases, BudgetByPatternCoversOldAndNewNamesUnlessTheyHaveTheirOwnOrAreIdle) {
  const auto overruns = [&](const char* name) {
    for (const int ns : {5, 15, 25, 35}) call(name, std::chrono::nanoseconds(ns));
    const Snapshot now = snapshot();
    return now.find_phase({name})->over_budget_calls;
  };
  EXPECT_EQ(overruns("get"), 0U);
  set_budget("scan", 30ns);
  set_budget("blpop", 0ns);
  set_budget("*", 10ns);
  set_budget("z*", 20ns);
  set_idle("epoll");
  EXPECT_EQ(overruns("get"), 3U);
  EXPECT_EQ(overruns("set"), 3U);
  EXPECT_EQ(overruns("zadd"), 2U);
  EXPECT_EQ(overruns("scan"), 1U);
  EXPECT_EQ(overruns("blpop") + overruns("epoll"), 0U);
  set_budget("*", 0ns);
  EXPECT_EQ(overruns("del"), 0U);
  EXPECT_EQ(overruns("zrem"), 2U);
  for (int i = 0; i < 200; ++i) {
    for (const auto budget : {1ns, 0ns}) set_budget(std::to_string(i) + '*', budget);
  }
  EXPECT_TRUE(snapshot().problems.empty());
}

TEST_F(Phases, IdleOneKeepsItsTimeButHasNoShare) {
  set_idle("epoll");
  {
    OBS_PHASE("loop");
    call("epoll", 800ns);
    call("get", 150ns);
  }
  call("save", 50ns);
  Zone zone;
  const Snapshot now = read_dump(report(merge({snapshot(), snapshot()}), zone, Format::json)).snapshot;
  EXPECT_TRUE(now.find_phase({"loop", "epoll"})->idle);
  const std::string tree(report(now, zone));
  for (const char* row :
       {"loop +1.90 us +75.0%", "epoll +1.60 us +idle", "save +100 ns +25.0%", "Idle: 1.60 us, 80.0%"}) {
    EXPECT_THAT(tree, ::testing::ContainsRegex(row));
  }
  EXPECT_THAT(std::string(report(now, zone, {.filter = "get"})), ::testing::ContainsRegex("loop +1.90 us +75.0%"));
  EXPECT_THAT(std::string(report(now, zone, Format::pipeline)), ::testing::ContainsRegex("Total +0.002 +100.0%"));
  EXPECT_THAT(std::string(report(now, zone, Format::flat)), ::testing::ContainsRegex("get +0.00ms +75.00%"));
}

TEST_F(Phases, BudgetCountsSlowCallsAndFlagsAStall) {
  call("query", 500ns);
  set_budget("query", 100ns);
  call("query", 100ns);
  call("query", 101ns);
  call("query", 101ns);
  OBS_PHASE("query");
  pass(100ns);
  EXPECT_FALSE(snapshot().threads.at(0).stack.at(0).stalled);
  pass(1ns);
  EXPECT_TRUE(snapshot().threads.at(0).stack.at(0).stalled);
  EXPECT_EQ(row({"query"}).over_budget_calls, 2U);
  EXPECT_EQ(row({"query"}).budget_ns, 100U);
  set_budget("query", 0ns);
  EXPECT_FALSE(snapshot().threads.at(0).stack.at(0).stalled);
}

}  // namespace
}  // namespace observatory
