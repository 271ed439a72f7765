#include <atomic>
#include <cmath>
#include <future>
#include <limits>
#include <mutex>
#include <optional>

#include "readings.h"
#include "worker.h"

namespace observatory {
namespace {

using ::testing::FieldsAre;
constexpr double infinity = std::numeric_limits<double>::infinity();

TEST(Counters, SitesAndHandlesWithOneNameShareAnExactSum) {
  int evaluated = 0;
  OBS_COUNT("bytes");
  OBS_COUNT("bytes", ++evaluated);
  const Counter handle("bytes", {.help = "Read so far.", .unit = Unit::bytes});
  handle.add(std::uint64_t{1} << 63U);
  std::thread([handle] { handle.add(std::int8_t{5}); }).join();
  EXPECT_EQ(evaluated, 1);
  EXPECT_THAT(series("bytes"), ElementsAre("=9223372036854775815"));
  EXPECT_EQ(metric("bytes").help, "Read so far.");
  EXPECT_EQ(metric("bytes").unit, Unit::bytes);
}

TEST(Counters, PhaseCountChargesTheInnermostPhaseAndTheProcess) {
  OBS_PHASE_COUNT("tokens", 1);
  std::thread([] {
    OBS_PHASE("class");
    OBS_PHASE_COUNT("tokens", 10);
    OBS_PHASE_COUNT("errors");
    OBS_PHASE("function");
    OBS_PHASE_COUNT("tokens", 100);
  }).join();
  OBS_PHASE("class");
  OBS_PHASE_COUNT("tokens", 1000);
  OBS_COUNT("tokens", 10000);
  EXPECT_THAT(row({"class"}).counters, ElementsAre(FieldsAre("tokens", 1010), FieldsAre("errors", 1)));
  EXPECT_THAT(row({"class", "function"}).counters, ElementsAre(FieldsAre("tokens", 100)));
  EXPECT_THAT(series("tokens"), ElementsAre("=11111"));
}

TEST(Counters, StandStillOnEveryThreadWhileSwitchedOff) {
  // More pages than inline code keeps at hand.
  const Family<Counter> family("family", "", {"id"});
  const Histogram sizes("sizes", "", {1});
  const auto record = [&] {
    for (int id = 0; id < 9000; ++id) family.with({id}).add();
    sizes.observe(1);
    OBS_PHASE_COUNT("tokens");
  };
  Worker worker;
  for (const bool enabled : {true, true, false, true}) {
    set_enabled(enabled);
    worker.run(record);
  }
  EXPECT_THAT(metric("family").series, ::testing::Each(::testing::Field(&Series::count, 3)));
  EXPECT_THAT(series("sizes"), ElementsAre("=3"));
  EXPECT_THAT(series("tokens"), ElementsAre("=3"));
}

TEST(Counters, NegativeAddIsDroppedAndNamed) {
  OBS_COUNT("stock", 3);
  OBS_COUNT("stock", -1);
  OBS_PHASE_COUNT("stock", -1);
  Counter("stock").add(-1);
  EXPECT_THAT(series("stock"), ElementsAre("=3"));
  EXPECT_THAT(problems(), ElementsAre("negative_add x3"));
  EXPECT_THAT(snapshot().problems.at(0).message, HasSubstr("\"stock\""));
}

TEST(Gauges, SetAddRaiseAndLower) {
  const Gauge level("level");
  const Gauge highest("highest");
  const Gauge lowest("lowest");
  EXPECT_THAT(series("level"), ElementsAre("=0"));
  level.add(1.5);
  level.add(-4);
  for (const double value : {-5.0, -3.0, -4.0}) highest.raise_to(value);
  for (const double value : {5.0, 3.0, 4.0}) lowest.lower_to(value);
  level.add(std::nan(""));
  EXPECT_THAT(series("level"), ElementsAre("=-2.5"));
  EXPECT_THAT(series("highest"), ElementsAre("=-3"));
  EXPECT_THAT(series("lowest"), ElementsAre("=3"));
  level.set(infinity);
  EXPECT_THAT(series("level"), ElementsAre("=inf"));
  EXPECT_THAT(problems(), ElementsAre("nan_value x1"));
}

TEST(Histograms, BoundsAreInclusiveAndThreadsMerge) {
  const Histogram sizes("sizes", "", {1, 10, 100});
  for (const double value : {-1.0, 1.0, 1.5, 100.0}) sizes.observe(value);
  std::thread([&] { sizes.observe(1000); }).join();
  sizes.observe(std::nan(""));
  const Series only = metric("sizes").series.at(0);
  EXPECT_EQ(only.count, 5U);
  EXPECT_EQ(only.sum, 1101.5);
  EXPECT_THAT(only.buckets, ElementsAre(FieldsAre(1, 2), FieldsAre(10, 1), FieldsAre(100, 1), FieldsAre(infinity, 1)));
  EXPECT_THAT(problems(), ElementsAre("nan_value x1"));
}

TEST(Histograms, SumDoesNotFallByRoundingWhenThreadsExit) {
  const Histogram sizes("sizes", "", {1});
  sizes.observe(0.1);
  std::optional<Worker> second(std::in_place);
  std::optional<Worker> third(std::in_place);
  second->run([&] { sizes.observe(0.2); });
  third->run([&] { sizes.observe(0.3); });
  const double sum = metric("sizes").series.at(0).sum;
  second.reset();
  third.reset();
  EXPECT_EQ(metric("sizes").series.at(0).sum, sum);
  sizes.observe(-0.5);
  EXPECT_NEAR(metric("sizes").series.at(0).sum, 0.1, 1e-9);
}

TEST(Histograms, EachValueFindsItsBucketForAnyNumberOfBounds) {
  std::vector<double> bounds;
  for (int count = 0; count < 70; ++count) {
    const std::string name = std::to_string(count);
    const Histogram histogram(name, "", bounds);
    for (int i = 0; i <= count; ++i) {
      histogram.observe(i == 0 ? -infinity : i - 0.5);
      histogram.observe(i == count ? infinity : i);
    }
    EXPECT_THAT(metric(name).series.at(0).buckets, ::testing::Each(::testing::Field(&HistogramBucket::count, 2)));
    bounds.push_back(count);
  }
}

TEST(Histograms, UnsortedBoundsAreSortedAndNamed) {
  Histogram("sizes", "", {10, 1, std::nan(""), 10}).observe(5);
  EXPECT_THAT(metric("sizes").series.at(0).buckets,
              ElementsAre(FieldsAre(1, 0), FieldsAre(10, 1), FieldsAre(infinity, 0)));
  EXPECT_THAT(problems(), ElementsAre("bad_bounds x1"));
}

TEST(Families, TextAndIntegersInBracesOrARangeNameOneSeries) {
  const Family<Counter> requests("requests", "", {"method", "code"});
  requests.with({"GET", 200}).add();
  requests.with({std::string("GET"), "200"}).add();
  requests.with(std::vector<std::string>{"GET", "200"}).add();
  requests.with({"GE", "T200"}).add();
  requests.with({"", -1}).add();
  EXPECT_THAT(series("requests"), ElementsAre("GET,200=3", "GE,T200=1", ",-1=1"));
  EXPECT_EQ(metric("requests").series.at(0).labels[1].name, "code");
}

TEST(Families, ValuesThatDifferInAnyOneByteAreApart) {
  const Family<Counter> family("family", "", {"label"});
  std::size_t made = 0;
  for (std::size_t size = 1; size < 40; ++size) {
    for (std::size_t at = 0; at <= size; ++at, ++made) {
      std::string value(size, 'a');
      if (at < size) value[at] = 'b';
      family.with({value}).add();
    }
  }
  EXPECT_EQ(series("family").size(), made);
}

TEST(Families, OldHandleOfARemovedSeriesRecordsNothing) {
  const Family<Counter> counters("counters", "", {"id"});
  const Family<Gauge> gauges("gauges", "", {"id"});
  const Family<Histogram> histograms("histograms", "", {"id"}, {1});
  const Counter counter = counters.with({0});
  const Gauge gauge = gauges.with({0});
  const Histogram histogram = histograms.with({0});
  const auto record = [&](int id) {
    counters.with({id}).add(5);
    gauges.with({id}).add(5);
    histograms.with({id}).observe(5);
  };
  // Enough for the slots to be used again.
  for (int id = 0; id < 500; ++id) {
    record(id);
    if (id % 50 == 0) std::thread(record, id).join();
    EXPECT_TRUE(counters.remove({id}) && gauges.remove({id}) && histograms.remove({id}));
  }
  EXPECT_FALSE(counters.remove({0}));
  record(0);
  counter.add();
  gauge.set(99);
  histogram.observe(1);
  EXPECT_THAT(series("counters"), ElementsAre("0=5"));
  EXPECT_THAT(series("gauges"), ElementsAre("0=5"));
  EXPECT_THAT(series("histograms"), ElementsAre("0=1"));
}

TEST(Families, WrongNumberOfLabelsIsNamed) {
  const Family<Counter> requests("requests", "", {"method", "code"});
  requests.with({"GET"}).add();
  requests.with(std::vector<int>(100)).add();
  EXPECT_THAT(series("requests"), IsEmpty());
  EXPECT_THAT(problems(), ElementsAre("wrong_label_count x2"));
  EXPECT_THAT(snapshot().problems.at(0).message, HasSubstr("method, code"));
}

TEST(Metrics, OneNameAsTwoTypesKeepsTheFirst) {
  OBS_COUNT("items", 2);
  Gauge("items").set(7);
  Family<Counter>("items", "", {"kind"}).with({"a"}).add();
  EXPECT_THAT(series("items"), ElementsAre("=2"));
  EXPECT_THAT(problems(), ElementsAre("metric_conflict x1", "metric_conflict x1"));
}

TEST(Metrics, UnsetHandlesAreSafeAndNamed) {
  Counter().add();
  Gauge().set(1);
  Histogram().observe(1);
  Family<Counter>().with({"a"}).add();
  EXPECT_THAT(snapshot().metrics, IsEmpty());
  EXPECT_THAT(problems(), ::testing::AllOf(::testing::SizeIs(4), ::testing::Each("unset_handle x1")));
}

TEST(Callbacks, AreReadAtEachSnapshotWhileTheGaugeLives) {
  double level = 0;
  {
    const CallbackGauge gauge("level", "", [&] { return ++level; });
    EXPECT_THAT(series("level"), ElementsAre("=1"));
    EXPECT_THAT(snapshot({.callbacks = false}).metrics, IsEmpty());
    EXPECT_THAT(snapshot({.metrics = false}).metrics, IsEmpty());
    reset();
    EXPECT_THAT(series("level"), ElementsAre("=2"));
  }
  EXPECT_THAT(snapshot().metrics, IsEmpty());
  const CallbackGauge again("level", "", [] { return 9; });
  EXPECT_THAT(series("level"), ElementsAre("=9"));
}

TEST(Callbacks, ReplacementTakesOverAndTwoAtOnceAreNamed) {
  auto gauge = std::make_unique<CallbackGauge>("size", "", [] { return 1; });
  gauge = std::make_unique<CallbackGauge>("size", "", [] { return 2; });
  EXPECT_THAT(series("size"), ElementsAre("=2"));
  EXPECT_THAT(problems(), IsEmpty());
  const CallbackGauge second("size", "", [] { return 3; });
  const Snapshot now = snapshot();
  EXPECT_THAT(series("size", now), ElementsAre("=3"));
  EXPECT_THAT(problems(now), ElementsAre("metric_conflict x1"));
}

TEST(Callbacks, MayRecordRegisterAndTakeASnapshot) {
  int calls = 0;
  const CallbackGauge gauge("nested", "", [&] {
    ++calls;
    OBS_PHASE("inside");
    Family<Counter>("made inside", "", {"a"}).with({1}).add();
    return static_cast<double>(snapshot().metrics.size());
  });
  EXPECT_THAT(series("nested"), ElementsAre("=1"));
  EXPECT_EQ(calls, 1);
}

TEST(Callbacks, OneThatThrowsIsAProblemAndTheRestIsRead) {
  const CallbackGauge bad("bad", "", []() -> double { throw std::runtime_error("secret"); });
  const CallbackGauge good("good", "", [] { return 1; });
  const Snapshot now = snapshot();
  EXPECT_EQ(now.find_metric("bad"), nullptr);
  EXPECT_THAT(series("good", now), ElementsAre("=1"));
  EXPECT_THAT(problems(now), ElementsAre("callback_failed x1"));
}

TEST(Callbacks, DestructorWaitsForARunningCall) {
  std::promise<void> entered;
  std::promise<void> release;
  std::atomic<bool> returned = false;
  auto gauge = std::make_unique<CallbackGauge>("slow", "", [&] {
    entered.set_value();
    release.get_future().wait();
    returned = true;
    return 1;
  });
  std::thread reader([] { EXPECT_THAT(series("slow"), ElementsAre("=1")); });
  entered.get_future().wait();
  OBS_COUNT("recording goes on");
  auto destroyed = std::async(std::launch::async, [&] {
    gauge.reset();
    return returned.load();
  });
  EXPECT_EQ(destroyed.wait_for(20ms), std::future_status::timeout);
  release.set_value();
  EXPECT_TRUE(destroyed.get());
  reader.join();
}

/// A mutex that says when a thread has found it locked.
struct WatchedMutex : std::mutex {
  std::atomic<bool> refused = false;

  bool try_lock() {
    if (std::mutex::try_lock()) return true;
    refused = true;
    refused.notify_all();
    return false;
  }
};

TEST(Callbacks, OneThatIsGivenAMutexRunsUnderIt) {
  WatchedMutex mutex;
  int level = 1;
  const CallbackGauge gauge("level", "", mutex, [&] { return level; });
  const CallbackCounter bad("bad", MetricOptions{}, mutex, []() -> double { throw std::runtime_error("failed"); });
  std::unique_lock lock(mutex);
  const std::jthread reader([] { EXPECT_THAT(series("level"), ElementsAre("=2")); });
  mutex.refused.wait(false);
  level = 2;
  lock.unlock();
  EXPECT_THAT(series("level"), ElementsAre("=2"));
}

TEST(Callbacks, OneThatIsGivenAMutexMayBeDestroyedUnderIt) {
  WatchedMutex mutex;
  std::optional<CallbackGauge> gauge;
  gauge.emplace("level", "", mutex, []() -> double { std::abort(); });
  const std::lock_guard lock(mutex);
  const std::jthread reader([] { EXPECT_THAT(snapshot().metrics, IsEmpty()); });
  mutex.refused.wait(false);
  gauge.reset();
}

TEST(Callbacks, OneMayDestroyItsOwnGauge) {
  std::optional<CallbackGauge> gauge;
  gauge.emplace("once", "", [&gauge, text = std::string(100, 'x')] {
    gauge.reset();
    return static_cast<double>(text.size());
  });
  EXPECT_THAT(series("once"), ElementsAre("=100"));
  EXPECT_THAT(snapshot().metrics, IsEmpty());
}

}  // namespace
}  // namespace observatory
