// Counters that are given fractions, and those that the host keeps.
#include <limits>
#include <thread>

#include "readings.h"

namespace observatory {
namespace {

double value_of(std::string_view name, const Snapshot& from = snapshot()) {
  return metric(name, from).series.at(0).value;
}

TEST(Counters, SumFractionsAndTimesOverThreadsThatHaveExited) {
  const Counter busy{"busy", {.unit = Unit::seconds}};
  busy.add(0.25);
  busy.add(250ms);
  std::thread([&] {
    busy.add(2);
    busy.add(1.75F);
    busy.add(1min);
  }).join();
  EXPECT_EQ(value_of("busy"), 64.25);
  EXPECT_EQ(metric("busy").series.at(0).count, 64U);
}

TEST(Counters, StayExactPastTheDigitsOfADoubleBesideFractions) {
  const Counter bytes{"bytes"};
  bytes.add((std::uint64_t{1} << 60U) + 1);
  bytes.add(2.0);
  bytes.add(0.5);
  bytes.add(0.5);
  EXPECT_EQ(metric("bytes").series.at(0).count, (std::uint64_t{1} << 60U) + 4);
}

TEST(Counters, KeepFractionsInWindowsAndAfterAReset) {
  const Counter busy{"busy"};
  busy.add(1.75);
  const Snapshot earlier = snapshot();
  reset();
  busy.add(0.5);
  for (const Snapshot& window : {snapshot(), snapshot() - earlier}) {
    EXPECT_EQ(value_of("busy", window), 0.5);
    EXPECT_THAT(series("busy", window), ElementsAre("=0"));
  }
}

TEST(Counters, DropFractionsThatAreNegativeOrNotFiniteOrWhileOff) {
  const Counter busy{"busy"};
  busy.add(0.5);
  busy.add(-0.25);
  busy.add(-1ms);
  busy.add(std::numeric_limits<double>::quiet_NaN());
  busy.add(std::numeric_limits<double>::infinity());
  set_enabled(false);
  busy.add(0.25);
  EXPECT_EQ(value_of("busy"), 0.5);
  EXPECT_THAT(problems(), ElementsAre("negative_add x2", "nan_value x2"));
}

TEST(Families, SeriesThatReusesACellHasNoneOfItsFractions) {
  const Family<Counter> busy{"busy", "", {"worker"}};
  for (int worker = 0; worker < 200; ++worker) {
    busy.with({worker}).add(0.5);
    ASSERT_EQ(value_of("busy"), 0.5) << worker;
    busy.remove({worker});
  }
}

TEST(Callbacks, CounterIsReadLikeAnyOtherWhileItLives) {
  double total = 10;
  {
    const CallbackCounter hits{"hits", "Kept by the cache.", [&] { return total; }};
    const Snapshot earlier = snapshot();
    EXPECT_EQ(metric("hits").type, MetricType::counter);
    EXPECT_THAT(series("hits"), ElementsAre("=10"));
    total = 12;
    reset();
    total = 14.5;
    EXPECT_EQ(value_of("hits"), 2.5);
    EXPECT_EQ(value_of("hits", snapshot() - earlier), 4.5);
    EXPECT_EQ(value_of("hits", snapshot({.since_start = true})), 14.5);
  }
  EXPECT_THAT(snapshot().metrics, IsEmpty());
}

TEST(Callbacks, CounterThatIsNegativeIsLeftOutAndResetReadsNoGauge) {
  int gauge_reads = 0;
  const CallbackGauge gauge{"gauge", "", [&] { return ++gauge_reads; }};
  reset();
  EXPECT_EQ(gauge_reads, 0);
  const CallbackCounter hits{"hits", "", [] { return -1; }};
  const Snapshot now = snapshot();
  EXPECT_EQ(now.find_metric("hits"), nullptr);
  EXPECT_THAT(problems(now), ElementsAre("negative_add x1"));
}

}  // namespace
}  // namespace observatory
