// The released calls and macros that record. Add to this file; change nothing in it.
#include <observatory/coroutine.h>

#include <cmath>
#include <thread>

#include "release.h"

namespace release {
namespace {

static_assert(OBSERVATORY_ENABLED == 1);

TEST_F(Released, PhasesNestAndEnd) {
  {
    OBS_PHASE("outer");
    clock_.advance(10ns);
    obs::Phase inner(std::string("inner"));
    clock_.advance(5ns);
    inner.end();
    clock_.advance(1ns);
    const obs::Context here = obs::current_context();
    std::thread([&] { const obs::Phase elsewhere(here, "elsewhere"); }).join();
    const obs::Phase at_root(obs::Context{}, "root");
  }
  EXPECT_EQ(phase_at({"outer"}).total_ns, 16U);
  EXPECT_EQ(phase_at({"outer"}).self_ns, 11U);
  EXPECT_EQ(phase_at({"outer", "inner"}).total_ns, 5U);
  EXPECT_EQ(phase_at({"outer", "elsewhere"}).calls, 1U);
  EXPECT_EQ(phase_at({"root"}).calls, 1U);
}

TEST_F(Released, UnwindingEndsThePhasesSinceAMark) {
  const obs::PhaseMark place = obs::mark();
  const obs::Phase skipped("skipped");
  EXPECT_EQ(phase_at({"skipped"}).open, 1U);
  obs::unwind_to(place);
  EXPECT_EQ(phase_at({"skipped"}).open, 0U);
  EXPECT_EQ(phase_at({"skipped"}).calls, 1U);
}

TEST_F(Released, MemoryIsChargedToOpenPhases) {
  obs::record_allocation(7);
  {
    const obs::Phase phase("load");
    phase.set_detail("a.txt");
    obs::record_allocation(100);
    obs::record_free(60);
    obs::record_allocation(20);
  }
  const obs::MemoryStats memory = phase_at({"load"}).memory.value();
  EXPECT_EQ(memory.allocated_bytes, 120U);
  EXPECT_EQ(memory.peak_bytes, 100U);
  EXPECT_EQ(memory.absolute_peak_bytes, 107U);
  EXPECT_EQ(memory.peak_detail, "a.txt");
}

TEST_F(Released, TasksWaitWhileSuspended) {
  obs::Task task("task");
  clock_.advance(3ns);
  task.suspend();
  clock_.advance(40ns);
  task.resume();
  {
    const obs::Suspension suspension(task);
    clock_.advance(2ns);
  }
  task.end();
  { const obs::Task under(obs::Context{}, "under"); }
  EXPECT_EQ(phase_at({"task"}).total_ns, 3U);
  EXPECT_EQ(phase_at({"task"}).wait_ns, 42U);
  EXPECT_EQ(phase_at({"task"}).calls, 1U);
  EXPECT_EQ(phase_at({"under"}).calls, 1U);
}

struct Detached {
  struct promise_type {
    Detached get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
};

struct Parked {
  bool await_ready() { return false; }
  void await_suspend(std::coroutine_handle<> waiting) { coroutine = waiting; }
  int await_resume() { return 7; }

  std::coroutine_handle<> coroutine;
};

Detached await_in_task(Parked& parked, int& result) {
  obs::Task task("request");
  result = co_await obs::suspending(task, parked);
}

TEST_F(Released, AwaitingSuspendsATask) {
  Parked parked;
  int result = 0;
  await_in_task(parked, result);
  clock_.advance(9ns);
  parked.coroutine.resume();
  EXPECT_EQ(result, 7);
  EXPECT_EQ(phase_at({"request"}).wait_ns, 9U);
}

TEST_F(Released, CapturesKeepTheirRuns) {
  obs::Capture run("query", "select 1");
  call("plan", 8ns);
  EXPECT_EQ(phase_at({"query", "plan"}, run.finish()).total_ns, 8U);
  { const obs::Capture plain("plain"); }
  { const obs::Capture under(obs::Context{}, "under"); }
  { const obs::Capture under(obs::Context{}, "under", "text"); }
  EXPECT_EQ(phase_at({"under"}).calls, 2U);
  const obs::SlowestRuns slowest = obs::snapshot().slowest.at(0);
  EXPECT_EQ(slowest.name, "query");
  EXPECT_EQ(slowest.runs.at(0).detail, "select 1");
  EXPECT_EQ(slowest.recent.at(0).duration_ns, 8U);
}

TEST_F(Released, CountersAdd) {
  OBS_PHASE("work");
  OBS_COUNT("n");
  OBS_COUNT("n", 2);
  OBS_PHASE_COUNT("n");
  OBS_PHASE_COUNT("n", 4U);
  obs::Counter counter;
  counter = obs::Counter("n");
  counter.add();
  counter.add(std::uint64_t{10});
  obs::Counter("helped", "Help").add(1);
  obs::Counter("sent", obs::MetricOptions{.help = "Sent", .unit = obs::Unit::bytes}).add(1);
  EXPECT_EQ(metric_named("n").series.at(0).count, 19U);
  EXPECT_EQ(metric_named("n").series.at(0).value, 19);
  EXPECT_EQ(metric_named("n").type, obs::MetricType::counter);
  EXPECT_EQ(metric_named("n").unit, obs::Unit::none);
  EXPECT_EQ(phase_at({"work"}).counters.at(0).value, 5U);
  EXPECT_EQ(metric_named("helped").help, "Help");
  EXPECT_EQ(metric_named("sent").unit, obs::Unit::bytes);
}

TEST_F(Released, GaugesChange) {
  obs::Gauge gauge;
  gauge = obs::Gauge("g");
  const auto value = [] { return metric_named("g").series.at(0).value; };
  gauge.set(2);
  gauge.add(0.5);
  EXPECT_EQ(value(), 2.5);
  gauge.raise_to(4);
  EXPECT_EQ(value(), 4);
  gauge.lower_to(-1);
  EXPECT_EQ(value(), -1);
  obs::Gauge("helped", "Help").set(1);
  obs::Gauge("age", obs::MetricOptions{"Age", obs::Unit::seconds}).set(1);
  const obs::CallbackGauge first("first", "Help", [] { return 3.0; });
  const obs::CallbackGauge second("second", obs::MetricOptions{"Size", obs::Unit::bytes}, [] { return 4.0; });
  EXPECT_EQ(metric_named("helped").type, obs::MetricType::gauge);
  EXPECT_EQ(metric_named("age").unit, obs::Unit::seconds);
  EXPECT_EQ(metric_named("first").series.at(0).value, 3);
  EXPECT_EQ(metric_named("second").series.at(0).value, 4);
}

TEST_F(Released, HistogramsObserve) {
  obs::Histogram histogram;
  histogram = obs::Histogram("h", "Help", {1, 2});
  histogram.observe(2);
  histogram.observe(5);
  obs::Histogram("wait", obs::MetricOptions{"Wait", obs::Unit::seconds}, {1}).observe(1);
  const obs::Series series = metric_named("h").series.at(0);
  EXPECT_EQ(series.count, 2U);
  EXPECT_EQ(series.sum, 7);
  EXPECT_EQ(series.buckets.at(1).le, 2);
  EXPECT_EQ(series.buckets.at(1).count, 1U);
  EXPECT_TRUE(std::isinf(series.buckets.at(2).le));
  EXPECT_EQ(metric_named("wait").type, obs::MetricType::histogram);
}

TEST_F(Released, FamiliesHaveASeriesForEachSetOfValues) {
  obs::Family<obs::Counter> requests;
  requests = obs::Family<obs::Counter>("requests", "Help", {"method", "code"});
  requests.with({"GET", 200}).add();
  requests.with({std::string("GET"), std::string_view("200")}).add();
  requests.with(std::vector<std::string>{"GET", "200"}).add();
  const obs::Series series = metric_named("requests").series.at(0);
  EXPECT_EQ(series.count, 3U);
  EXPECT_EQ(series.labels[1].name + '=' + series.labels[1].value, "code=200");
  EXPECT_TRUE(requests.remove({"GET", 200}));
  EXPECT_FALSE(requests.remove(std::vector<std::string>{"GET", "200"}));
  EXPECT_EQ(obs::LabelValue(-5).text(), "-5");
  EXPECT_EQ(obs::LabelValue().text(), "");

  const obs::MetricOptions options{"Help", obs::Unit::bytes};
  obs::Family<obs::Gauge>("sizes", options, {"l"}).with({"a"}).set(6);
  obs::Family<obs::Histogram>("plain", "Help", {"l"}, {1.0}).with({"a"}).observe(7);
  obs::Family<obs::Histogram>("sized", options, {"l"}, {1.0}).with({"a"}).observe(8);
  EXPECT_EQ(metric_named("sizes").series.at(0).value, 6);
  EXPECT_EQ(metric_named("plain").series.at(0).sum, 7);
  EXPECT_EQ(metric_named("sized").series.at(0).sum, 8);
}

TEST_F(Released, RecordingSwitchesOffAndOn) {
  obs::set_enabled(false);
  call("work", 1ns);
  obs::set_enabled(true);
  call("work", 1ns);
  EXPECT_EQ(phase_at({"work"}).calls, 1U);
}

TEST_F(Released, BudgetsCountSlowCallsAndFlagOpenOnes) {
  obs::set_thread_name("worker");
  obs::set_budget("work", 10ns);
  call("work", 11ns);
  OBS_PHASE("work");
  clock_.advance(12ns);
  EXPECT_EQ(phase_at({"work"}).budget_ns, 10U);
  EXPECT_EQ(phase_at({"work"}).over_budget_calls, 1U);
  const obs::ThreadStats thread = obs::snapshot().threads.at(0);
  EXPECT_EQ(thread.name, "worker");
  EXPECT_EQ(thread.stack.at(0).open_ns, 12U);
  EXPECT_TRUE(thread.stack.at(0).stalled);
}

TEST(ReleasedSettings, LimitsKeepTheirDefaults) {
  const obs::Limits limits;
  EXPECT_THAT((std::vector{limits.depth, limits.repeats, limits.paths, limits.names, limits.series}),
              ElementsAre(64, 4, 10000, 100000, 10000));
  const obs::Limits given{1, 2, 3, 4, 5};
  EXPECT_THAT((std::vector{given.depth, given.repeats, given.paths, given.names, given.series}),
              ElementsAre(1, 2, 3, 4, 5));
}

TEST(ReleasedSettings, EachClockCanBeChosen) {
  const auto name_of = [](obs::Clock clock) {
    obs::set_clock(clock);
    return obs::snapshot().clock;
  };
  EXPECT_EQ(name_of(obs::Clock::steady), "steady");
  EXPECT_EQ(name_of(obs::Clock::cpu), "cpu");
  EXPECT_EQ(name_of(obs::Clock::sampled), "sampled");
  EXPECT_THAT(name_of(obs::Clock::tsc), ::testing::AnyOf("tsc", "steady"));
}

}  // namespace
}  // namespace release
