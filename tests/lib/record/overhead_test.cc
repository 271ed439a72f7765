// What the estimates are made of. The benchmarks compare them with measured costs.
#include "readings.h"
#include "worker.h"

namespace observatory {
namespace {

using Outside = Timed;

TEST_F(Outside, IsTheRecordingThreadsTimeInNoPhase) {
  call("first", 0ns);
  const std::uint64_t before_ns = snapshot().outside_ns;
  pass(97ns);
  call("phase", 5ns);
  EXPECT_EQ(snapshot().outside_ns - before_ns, 97U);
  {
    Worker worker;
    worker.run([&] { call("job", 10ns); });
    pass(3ns);
  }
  const Snapshot now = snapshot();
  EXPECT_EQ(now.outside_ns - before_ns, 97U + 10 + 3 + 3);
  EXPECT_EQ(now.overhead_ns, 0U);
}

TEST_F(Outside, OfTheMainThreadCountsFromTheStartOfTheProcess) {
  pass(97ms);
  call("phase", 5ms);
  const Snapshot now = snapshot();
  EXPECT_EQ(now.outside_ns, now.elapsed_ns - 5'000'000);
}

constexpr int repeats = 1000;

template <class Record>
double overhead_of(Record record) {
  const std::uint64_t before_ns = snapshot().overhead_ns;
  for (int i = 0; i < repeats; ++i) record();
  return static_cast<double>(snapshot().overhead_ns - before_ns);
}

TEST(Overhead, OfPlainPhasesIsCallsTimesTheirCostAndFallsOnThemAndTheirParent) {
  set_clock(Clock::steady);
  OBS_PHASE("parent");
  const double overhead_ns = overhead_of([] { OBS_PHASE("child"); });
  const Snapshot now = snapshot();
  EXPECT_NEAR(overhead_ns, repeats * now.phase_cost_ns, repeats * 0.06);
  EXPECT_NEAR(row({"parent"}, now).overhead_ns + row({"parent", "child"}, now).overhead_ns, overhead_ns, 2);
  EXPECT_GT(now.cpu_ns, 0U);
}

TEST(Overhead, EachKindOfRecordIsPricedAndLeavesNoTrace) {
  set_clock(Clock::steady);
  const Family<Histogram> family("family", "", {"label"}, {1});
  const Histogram histogram = family.with({"kept"});
  const double plain_ns = overhead_of([] { OBS_PHASE("plain"); });
  EXPECT_GT(overhead_of([] { const Phase phase("named"); }), plain_ns + 2);
  EXPECT_GT(overhead_of([] { const Phase phase(Context(), "job"); }), plain_ns + 2);
  EXPECT_GT(overhead_of([] { const Capture run("run"); }), plain_ns + 2);
  EXPECT_GT(overhead_of([] { record_allocation(1); }), 0);
  EXPECT_GT(overhead_of([&] { histogram.observe(1); }), 0);
  EXPECT_GT(overhead_of([&] { static_cast<void>(family.with({"kept"})); }), 0);
  Task task("task");
  EXPECT_GT(overhead_of([&] { task.suspend(), task.resume(); }), 0);
  {
    OBS_PHASE("nested");
    EXPECT_GT(overhead_of([&] { task.suspend(), task.resume(); }), 0);
  }
  Capture outer("outer");
  EXPECT_GT(overhead_of([] { OBS_PHASE("captured"); }), plain_ns + 2);
  EXPECT_GT(overhead_of([] { OBS_PHASE_COUNT("count"); }), 0);

  const Snapshot now = snapshot();
  EXPECT_EQ(rows(now).size(), 8U);
  EXPECT_EQ(row({"run"}, now).calls, std::uint64_t{repeats});
  EXPECT_THAT(series("family", now), ElementsAre("kept=1000"));
  EXPECT_THAT(series("count", now), ElementsAre("=1000"));
  EXPECT_EQ(now.slowest.size(), 1U);
  EXPECT_THAT(problems(now), IsEmpty());
}

TEST(Overhead, ChangingTheClockRepricesNothing) {
  set_clock(Clock::cpu);
  const double cost_ns = snapshot().phase_cost_ns;
  for (int i = 0; i < repeats; ++i) {
    OBS_PHASE("phase");
  }
  set_clock(Clock::steady);
  EXPECT_NEAR(snapshot().overhead_ns, repeats * cost_ns, repeats * 0.06);
}

}  // namespace
}  // namespace observatory
