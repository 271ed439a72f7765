#include <atomic>
#include <span>

#include "trace_readings.h"
#include "worker.h"

namespace observatory {
namespace {

constexpr std::size_t smallest_trace_bytes = 256 << 10;

class Traces : public Traced {};

TEST_F(Traces, HaveCallsOf50MicrosecondsOrMoreWithExactTimes) {
  for (const Clock clock : {Clock::tsc, Clock::steady}) {
    set_clock(clock);
    OBS_PHASE("outer");
    call("short", 49us + 999ns);
    pass(1ns);
    call("long", 50us);
    call("long", 50us);
  }
  EXPECT_THAT(calls(), ElementsAre("main: outer 0+150", "main: outer/long 50+50", "main: outer/long 100+50",
                                   "main: outer 150+150", "main: outer/long 200+50", "main: outer/long 250+50"));
  EXPECT_FALSE(snapshot().trace);
}

TEST_F(Traces, HaveOpenCallsUpToNowAndDetails) {
  const Phase outer("outer");
  outer.set_detail("a.cc");
  pass(5us);
  {
    const Phase parse("parse");
    parse.set_detail(std::string(256, 'x'));
    pass(1ms);
  }
  OBS_PHASE("just begun");
  pass(2us);
  const Trace trace = take_trace();
  EXPECT_THAT(calls(trace),
              ElementsAre("main: outer 0+1007 open 'a.cc'", "main: outer/parse 5+1000 '" + std::string(256, 'x') + "'",
                          "main: outer/just begun 1005+2 open"));
  EXPECT_EQ(us(trace.end_ns), 1007);
  EXPECT_EQ(trace.off_reason, "");
}

TEST_F(Traces, DirectRecursionIsOneCall) {
  OBS_PHASE("walk");
  pass(60us);
  call("walk", 70us);
  OBS_PHASE("walk");
  EXPECT_THAT(calls(), ElementsAre("main: walk 0+130 open"));
}

TEST_F(Traces, ALongCallOutlivesItsThreadAndAnyNumberOfShortOnes) {
  set_limits({.trace_bytes = smallest_trace_bytes});
  std::thread([&] {
    set_thread_name("background");
    call("fsync", 100ms);
  }).join();
  for (int i = 0; i < 10'000; ++i) call("short", 999us);
  const Trace trace = take_trace();
  const std::vector<std::string> lines = calls(trace);
  EXPECT_EQ(lines.front(), "background: fsync 0+100000");
  ASSERT_EQ(trace.coverage.size(), 5U);
  EXPECT_EQ(trace.coverage[0].min_duration_ns, 50'000U);
  EXPECT_EQ(trace.coverage[1].min_duration_ns, 1'000'000U);
  EXPECT_LE(us(trace.coverage[1].since_ns), 0);
  // Just the short calls that ended after the time that it gives.
  const std::int64_t lost_until_us = us(trace.coverage[0].since_ns);
  EXPECT_GT(lost_until_us, 1'000'000);
  EXPECT_EQ(lines[1], "main: short " + std::to_string(lost_until_us) + "+999");
  EXPECT_EQ(static_cast<std::int64_t>(lines.size() - 1) * 999, us(trace.end_ns) - lost_until_us);
}

TEST_F(Traces, AThreadThatHasEndedKeepsTheNameThatTheSystemLastGaveIt) {
  std::thread([&] {
    call("work", 1ms);
    pthread_setname_np(pthread_self(), "renamed");
  }).join();
  EXPECT_THAT(calls(), ElementsAre("renamed: work 0+1000"));
}

TEST_F(Traces, TasksHaveACallForEachTurnLinkedToTheLast) {
  Worker worker;
  worker.run([] { set_thread_name("worker"); });
  Task request("request");
  std::optional<Phase> read("read");
  pass(100us);
  request.suspend();
  pass(1ms);
  worker.run([&] {
    request.resume();
    pass(60us);
    read.reset();
    pass(10us);
  });
  EXPECT_THAT(calls(), Contains("worker: request 1100+70 open from main@100"));
  worker.run([&] { request.end(); });
  EXPECT_THAT(calls(),
              ElementsAre("main: request 0+100", "main: request/read 0+100", "worker: request 1100+70 from main@100",
                          "worker: request/read 1100+60 from main@100"));
}

TEST_F(Traces, WorkUnderAContextIsLinkedToTheVeryCallThatItCameFrom) {
  static_assert(std::atomic<Context>::is_always_lock_free);
  std::vector<Context> contexts;
  for (int i = 0; i < 2; ++i) {
    OBS_PHASE("submit");
    pass(100us);
    OBS_PHASE("submit");
    contexts.push_back(current_context());
  }
  std::thread([&] {
    set_thread_name("pool");
    for (const std::string_view name : {"job", "submit"}) {
      const Phase job(contexts[name == "job" ? 1 : 0], name);
      pass(50us);
    }
  }).join();
  EXPECT_THAT(calls(), ElementsAre("main: submit 0+100", "main: submit 100+100",
                                   "pool: submit/job 200+50 from main@100", "pool: submit 250+50 from main@0"));
}

TEST_F(Traces, APhaseThatAnotherThreadEndedStopsThere) {
  Phase phase("handed over");
  pass(1ms);
  Worker worker;
  worker.run([&] {
    phase.end();
    pass(1ms);
    EXPECT_THAT(calls(), ElementsAre("main: handed over 0+1000"));
  });
  EXPECT_THAT(calls(), ElementsAre("main: handed over 0+1000"));
}

TEST_F(Traces, CanBeAskedForOneThreadOrTheLastSpanAndIgnoreAReset) {
  call("old", 1ms);
  std::thread([&] {
    set_thread_name("other");
    call("elsewhere", 1ms);
  }).join();
  call("new", 1ms);
  reset();
  EXPECT_THAT(calls(take_trace({.thread = this_thread_id()})), ElementsAre("main: old 0+1000", "main: new 2000+1000"));
  const Trace last = take_trace({.trace_last_ns = 1'500'000});
  EXPECT_THAT(calls(last), ElementsAre("main: new 2000+1000", "other: elsewhere 1000+1000"));
  EXPECT_EQ(us(last.start_ns), 1500);
}

TEST_F(Traces, ZeroBytesSwitchesThemOffAndASizeOutOfRangeIsAProblem) {
  set_limits({.trace_bytes = 0});
  call("unseen", 1ms);
  OBS_PHASE("open");
  EXPECT_THAT(calls(), IsEmpty());
  EXPECT_THAT(take_trace().off_reason, HasSubstr("Limits::trace_bytes"));
  EXPECT_THAT(problems(), IsEmpty());
  set_limits({.trace_bytes = 100});
  call("seen", 1ms);
  EXPECT_THAT(calls(), ElementsAre("main: open 1000+1000 open", "main: open/seen 1000+1000"));
  EXPECT_THAT(problems(), ElementsAre("bad_setting x1"));
}

TEST_F(Traces, AKeptRunHasItsShorterCallsTooAndOthersDoNot) {
  for (int i = 0; i < 10; ++i) {
    const Capture slow("query");
    pass(10us);
  }
  {
    const Capture fast("query");
    call("unkept", 1us);
  }
  pass(899us);
  {
    Capture run("query", "early");
    run.describe([] { return "late"; });
    for (const std::string_view table : {"users", "orders"}) {
      const Phase scan("scan");
      scan.set_detail(table);
      call("row", 1us);
      pass(1us);
    }
    call("sort", 60us);
  }
  const Snapshot all = snapshot({.trace = true, .trace_last_ns = 964'000});
  EXPECT_THAT(calls(*all.trace), ElementsAre("main: query 1000+64 'late'", "main: query/scan 1000+2 'users'",
                                             "main: query/scan/row 1000+1", "main: query/scan 1002+2 'orders'",
                                             "main: query/scan/row 1002+1", "main: query/sort 1004+60"));
  EXPECT_EQ(us(all.slowest[0].runs[0].start_ns.value_or(0)), 1000);
  EXPECT_EQ(all.slowest[0].runs[0].omitted_calls, 0U);
}

TEST_F(Traces, ALongRunKeepsItsLongestCallsAndAnExactTree) {
  constexpr std::uint64_t rows = 20'000;
  Capture run("load");
  for (std::uint64_t i = 0; i < rows; ++i) call("row", i % 100 == 0 ? 20us : 1us);
  const Snapshot one = run.finish();
  EXPECT_EQ(row({"load", "row"}, one).calls, rows);
  EXPECT_EQ(row({"load", "row"}, one).self_ns, (rows + rows / 100 * 19) * 1000);
  EXPECT_EQ(row({"load", "row"}, one).duration->buckets.size(), 2U);
  const std::vector<std::string> lines = calls();
  EXPECT_EQ(lines.size(), 1000U);
  EXPECT_EQ(std::ranges::count_if(lines, [](const std::string& line) { return line.ends_with("+20"); }), rows / 100);
  EXPECT_THAT(lines, Contains("main: load/row 119+20"));
  EXPECT_EQ(snapshot().slowest[0].runs[0].omitted_calls, rows + 1 - 1000);
}

TEST_F(Traces, ARunOfAlmostEqualCallsWithDetailsKeepsExactlyItsLongestThousand) {
  {
    const Capture run("load");
    for (int i = 0; i < 5000; ++i) {
      const Phase phase("row");
      phase.set_detail(std::to_string(i * 7 % 5000));
      pass(30us + i * 7 % 5000 * 1ns);
    }
  }
  const Trace trace = take_trace();
  ASSERT_EQ(trace.lanes.at(0).calls.size(), 1000U);
  for (const TraceCall& one : std::span(trace.lanes[0].calls).subspan(1)) {
    EXPECT_GT(one.duration_ns, 34'000U);
    EXPECT_EQ(one.detail, std::to_string(one.duration_ns - 30'000));
  }
}

TEST_F(Traces, ARunInATaskHasItsCallsOnEachThread) {
  Task task("task");
  std::optional<Capture> run(std::in_place, "run", "text");
  call("here", 1us);
  task.suspend();
  pass(9us);
  std::thread([&] {
    set_thread_name("other");
    task.resume();
    call("there", 2us);
    run.reset();
    task.end();
  }).join();
  EXPECT_THAT(calls(), ElementsAre("main: task/run 0+1 'text'", "main: task/run/here 0+1",
                                   "other: task/run 10+2 'text'", "other: task/run/there 10+2"));
}

TEST(TracesOnRealClocks, CallsTakeTheirWallTimeUnderTheCpuClock) {
  set_clock(Clock::cpu);
  {
    OBS_PHASE("sleep");
    std::this_thread::sleep_for(2ms);
  }
  const Trace trace = take_trace();
  ASSERT_EQ(trace.lanes.size(), 1U);
  ASSERT_EQ(trace.lanes[0].calls.size(), 1U);
  EXPECT_GE(trace.lanes[0].calls[0].duration_ns, 2'000'000U);
  expect_nested(trace);
}

TEST(TracesOnRealClocks, UnderTheSampledClockOnlyKeptRunsAreThereAndItSaysSo) {
  set_clock(Clock::sampled);
  OBS_PHASE("sleep");
  std::this_thread::sleep_for(2ms);
  { const Capture run("run"); }
  const Trace trace = take_trace();
  EXPECT_THAT(trace.off_reason, HasSubstr("sampled clock"));
  ASSERT_EQ(trace.lanes.size(), 1U);
  ASSERT_EQ(trace.lanes[0].calls.size(), 1U);
  EXPECT_EQ(path_text(trace, trace.lanes[0].calls[0].path), "sleep/run");
}

}  // namespace
}  // namespace observatory
