// Ten years of many tasks and threads, whose sums of time pass 64 bits.
#include <observatory/testing.h>

#include <deque>
#include <latch>
#include <thread>

#include "scraped.h"

namespace prometheus_test {
namespace {

constexpr std::chrono::hours year(24 * 365);
constexpr double year_seconds = 31'536'000;
constexpr std::uint64_t hour_ns = 3'600'000'000'000;

TEST(LongRuns, HundredThousandTasksStayRightForTenYears) {
  constexpr std::uint64_t tasks = 100'000;
  constexpr double rounding_ns = 0x1p22;  // One step of a double at the size of these sums.
  observatory::testing::ManualClock clock;
  const auto wait_for = [&](std::chrono::hours time) {
    std::deque<observatory::Task> open;
    for (std::uint64_t i = 0; i < tasks; ++i) open.emplace_back("connection").suspend();
    clock.advance(time);
  };
  wait_for(10 * year);
  const observatory::Snapshot earlier = observatory::snapshot();
  EXPECT_EQ(earlier.phases.at(0).wait_ns, 3.1536e22);
  EXPECT_THAT(get("/stats.json"), testing::ContainsRegex(R"("wait_ns":315(36000000000000|35999999999999)[0-9]{6},)"));
  EXPECT_THAT(get("/stats.txt"), testing::ContainsRegex("100000 +315360000 s .* 31536000000000 s"));

  observatory::reset();
  wait_for(std::chrono::hours(1));
  const observatory::Snapshot later = observatory::snapshot();
  for (const observatory::Snapshot& hour : {later, later - earlier}) {
    EXPECT_NEAR(hour.phases.at(0).wait_ns, tasks * hour_ns, rounding_ns);
    EXPECT_NEAR(hour.phases.at(0).duration->sum_ns, tasks * hour_ns, rounding_ns);
  }
  const Scraped scraped = scrape();
  const double all_seconds = tasks * (10 * year_seconds + 3600);
  EXPECT_DOUBLE_EQ(scraped[R"(observatory_phase_wait_seconds_total{phase="connection",path="connection"})"],
                   all_seconds);
  EXPECT_DOUBLE_EQ(scraped[R"(observatory_phase_duration_seconds_sum{phase="connection"})"], all_seconds);
}

TEST(LongRuns, ThreadsInsideAndOutsidePhasesStayRightForTenYears) {
  // Each half passes 2^64 ns in the ninth year.
  constexpr std::uint64_t half = 70;
  observatory::testing::ManualClock clock;
  std::latch started(2 * half);
  std::latch released(1);
  std::vector<std::jthread> pool;
  for (std::uint64_t i = 0; i < 2 * half; ++i) {
    pool.emplace_back([&, inside = i < half] {
      observatory::Phase phase("serve");
      if (!inside) phase.end();
      started.count_down();
      released.wait();
    });
  }
  started.wait();
  observatory::Snapshot earlier = observatory::snapshot();
  for (int years = 1; years <= 10; ++years) {
    clock.advance(year);
    observatory::Snapshot later = observatory::snapshot();
    const observatory::Snapshot window = later - earlier;
    EXPECT_EQ(window.phases.at(0).total_ns, half * 24 * 365 * hour_ns);
    EXPECT_EQ(window.outside_ns, half * 24 * 365 * hour_ns);
    EXPECT_DOUBLE_EQ(scrape()[R"(observatory_phase_self_seconds_total{phase="serve",path="serve"})"],
                     half * year_seconds * years);
    earlier = std::move(later);
  }
  observatory::reset();
  clock.advance(std::chrono::hours(1));
  released.count_down();
  pool.clear();
  const observatory::Snapshot hour = observatory::snapshot();
  EXPECT_EQ(hour.phases.at(0).self_ns, half * hour_ns);
  EXPECT_EQ(hour.outside_ns, half * hour_ns);
}

}  // namespace
}  // namespace prometheus_test
