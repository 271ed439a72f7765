#include <optional>

#include "readings.h"
#include "worker.h"

namespace observatory {
namespace {

using Windows = Timed;

TEST_F(Windows, DifferenceHoldsWhatHappenedInBetween) {
  const Gauge level("level");
  const Histogram sizes("sizes", "", {10});
  call("idle", 1ns);
  call("work", 100ns);
  OBS_COUNT("items", 5);
  level.set(3);
  sizes.observe(1);
  Counter("items").add(-1);
  OBS_PHASE("running");
  pass(7ns);
  const Snapshot earlier = snapshot();
  call("work", 20ns);
  pass(2ns);
  OBS_COUNT("items", 2);
  level.set(1);
  sizes.observe(50);
  const Snapshot window = snapshot() - earlier;
  EXPECT_THAT(rows(window),
              ElementsAre("running calls=0 open=1 total=22 self=2", "running/work calls=1 total=20 self=20"));
  EXPECT_EQ(window.elapsed_ns, 22U);
  EXPECT_THAT(series("items", window), ElementsAre("=2"));
  EXPECT_THAT(series("level", window), ElementsAre("=1"));
  EXPECT_EQ(metric("sizes", window).series.at(0).sum, 50);
  EXPECT_EQ(metric("sizes", window).series.at(0).buckets.at(0).count, 0U);
  EXPECT_THAT(problems(window), IsEmpty());
  EXPECT_EQ(window.threads.at(0).stack.at(0).open_ns, 29U);
}

TEST_F(Windows, MaximumAndPeakAreAbsentUnlessTheyRose) {
  const auto work = [&](std::size_t amount) {
    OBS_PHASE("work");
    record_allocation(amount);
    pass(std::chrono::nanoseconds(amount));
    record_free(amount);
  };
  work(1000);
  const Snapshot earlier = snapshot();
  work(16);
  PhaseStats lower = row({"work"}, snapshot() - earlier);
  EXPECT_EQ(lower.duration->max_ns, std::nullopt);
  EXPECT_EQ(lower.duration->p99_ns, 16U);
  EXPECT_EQ(memory(lower), "16/-/-");
  work(2000);
  PhaseStats higher = row({"work"}, snapshot() - earlier);
  EXPECT_EQ(higher.duration->max_ns, 2000U);
  EXPECT_EQ(memory(higher), "2016/2000/2000");
}

TEST_F(Windows, WrongWayRoundIsEmptyAndNeverNegative) {
  call("work", 5ns);
  OBS_COUNT("items");
  const Snapshot earlier = snapshot();
  call("work", 5ns);
  OBS_COUNT("items");
  const Snapshot backwards = earlier - snapshot();
  EXPECT_THAT(rows(backwards), IsEmpty());
  EXPECT_THAT(series("items", backwards), ElementsAre("=0"));
  EXPECT_EQ(backwards.elapsed_ns, 0U);
}

TEST_F(Windows, SeriesMadeAgainCountsFromZero) {
  const Family<Counter> hits("hits", "", {"page"});
  hits.with({"a"}).add(10);
  hits.with({"b"}).add(10);
  const Snapshot earlier = snapshot();
  hits.remove({"a"});
  hits.with({"a"}).add(12);
  hits.with({"b"}).add(1);
  EXPECT_THAT(series("hits", snapshot() - earlier), ElementsAre("b=1", "a=12"));
}

TEST_F(Windows, ResetIsRightWithPhasesOpenOnAnyThread) {
  Worker worker;
  std::optional<Phase> theirs;
  worker.run([&] { theirs.emplace("theirs"); });
  call("gone", 100us);
  OBS_COUNT("items", 5);
  Gauge("level").set(3);
  reset();
  pass(30us);
  EXPECT_THAT(rows(), ElementsAre("theirs calls=0 open=1 total=30000 self=30000"));
  worker.run([&] { theirs.reset(); });
  const Snapshot now = snapshot();
  EXPECT_THAT(rows(now), ElementsAre("theirs calls=1 total=30000 self=30000"));
  EXPECT_THAT(series("items", now), ElementsAre("=0"));
  EXPECT_THAT(series("level", now), ElementsAre("=3"));
  EXPECT_EQ(now.elapsed_ns, 30000U);
  EXPECT_EQ(now.resets, 1U);
}

TEST_F(Windows, MaximumAndPeakStartAgainAfterReset) {
  const auto work = [&](std::size_t amount) {
    const Phase phase("work");
    phase.set_detail(std::to_string(amount));
    record_allocation(amount);
    pass(std::chrono::nanoseconds(amount));
    record_free(amount);
  };
  Worker idle;
  idle.run([&] { work(3000); });
  std::thread(work, 2000).join();
  work(1000);
  reset();
  work(100);
  std::thread(work, 101).join();
  EXPECT_EQ(row({"work"}).duration->max_ns, 101U);
  EXPECT_EQ(memory(row({"work"})), "201/101/101 101");
  EXPECT_EQ(memory(row({"work"}, snapshot({.since_start = true}))), "6201/3000/3000 3000");
}

TEST_F(Windows, DifferencesAndTotalsSinceTheStartIgnoreResets) {
  call("work", 1ns);
  reset();
  call("work", 10ns);
  const Snapshot earlier = snapshot();
  call("work", 100ns);
  OBS_COUNT("items", 4);
  reset();
  call("work", 1000ns);
  const Snapshot window = snapshot() - earlier;
  EXPECT_THAT(rows(window), ElementsAre("work calls=2 total=1100 self=1100"));
  EXPECT_THAT(series("items", window), ElementsAre("=4"));
  EXPECT_EQ(window.elapsed_ns, 1100U);
  EXPECT_THAT(rows(snapshot({.since_start = true})), ElementsAre("work calls=4 total=1111 self=1111"));
}

}  // namespace
}  // namespace observatory
