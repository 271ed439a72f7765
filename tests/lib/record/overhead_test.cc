// The time outside every phase, and what the bound on overhead is made of.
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

TEST_F(Outside, FromBeforeAWindowDoesNotLandInItWithTheFirstRecord) {
  pass(50s);
  const Snapshot before = snapshot();
  pass(10ms);
  call("phase", 500ms);
  pass(3ms);
  const Snapshot window = snapshot() - before;
  EXPECT_EQ(window.elapsed_ns, 513e6);
  EXPECT_EQ(window.outside_ns, 3e6);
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

TEST(Overhead, OfAJobDoesNotFallOnThePhaseThatItIsListedUnder) {
  set_clock(Clock::steady);
  Phase request("request");
  const Context parent = current_context();
  const double overhead_ns = overhead_of([&] { request.end(); });
  overhead_of([&] { const Phase job(parent, "job"); });
  EXPECT_GT(row({"request", "job"}).overhead_ns, 0);
  EXPECT_LE(row({"request"}).overhead_ns, overhead_ns);
}

TEST(Overhead, UnderTheSampledClockIsTheSamplersTimeAlone) {
  set_clock(Clock::sampled);
  while (overhead_of([] { OBS_PHASE("phase"); }) == 0) {
  }
  EXPECT_EQ(snapshot().phase_cost_ns, 0);
  EXPECT_EQ(row({"phase"}).overhead_ns, 0);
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
