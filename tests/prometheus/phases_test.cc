// The observatory_phase_* families.
#include <observatory/testing.h>

#include <chrono>
#include <string>
#include <thread>

#include "scraped.h"

namespace prometheus_test {
namespace {

using std::chrono::milliseconds;
using std::chrono::nanoseconds;

class ExportedPhases : public testing::Test {
 protected:
  void run(std::string_view name, nanoseconds time) {
    const observatory::Phase phase(name);
    clock.advance(time);
  }

  void run_under(std::string_view parent, std::string_view name, nanoseconds time) {
    const observatory::Phase phase(parent);
    run(name, time);
  }

  static std::string row(const std::string& family, const std::string& phase, const std::string& path) {
    return "observatory_phase_" + family + "{phase=\"" + phase + "\",path=\"" + path + "\"}";
  }

  observatory::testing::ManualClock clock;
};

TEST_F(ExportedPhases, ARowOfSeveralPathsHasNoPeakIfOneOfThemIsFreedElsewhere) {
  for (const std::size_t bytes : {10, 1000}) {
    const observatory::Phase outer(std::to_string(bytes));
    OBS_PHASE("fill");
    observatory::record_allocation(bytes);
    if (bytes == 10) {
      observatory::record_free(bytes);
      continue;
    }
    std::thread([&] {
      OBS_PHASE("drain");
      observatory::record_free(bytes);
    }).join();
    observatory::record_allocation(bytes);
  }
  EXPECT_EQ(scrape()[row("peak_bytes", "fill", "10/fill")], 10);
  const Scraped summed = scrape({.max_paths = 0});
  EXPECT_EQ(summed[row("allocated_bytes_total", "fill", "(overflow)")], 2010);
  EXPECT_THAT(summed.starting_with(row("peak_bytes", "fill", "(overflow)")), IsEmpty());
}

TEST_F(ExportedPhases, SplitIsAbsentUntilItIsMeasuredAndThenOnEveryPath) {
  run_under("compile", "parse", milliseconds(250));
  EXPECT_THAT(scrape().body, Not(testing::ContainsRegex("computing|blocked|preempted|profiled")));
  observatory::set_profiling({.cpu = true});
  run("emit", milliseconds(500));
  observatory::set_profiling({});
  run("emit", milliseconds(1000));
  observatory::reset();
  const Scraped scraped = scrape({.max_paths = 2});
  EXPECT_EQ(scraped["observatory_cpu_profiled_seconds_total"], 0.5);
  EXPECT_EQ(scraped.starting_with("observatory_phase_computing"),
            (Samples{{row("computing_seconds_total", "compile", "compile"), 0},
                     {row("computing_seconds_total", "parse", "compile/parse"), 0},
                     {row("computing_seconds_total", "emit", "(overflow)"), 0.5}}));
  for (const std::string part : {"blocked_seconds_total", "preempted_seconds_total"}) {
    EXPECT_EQ(scraped.starting_with("observatory_phase_" + part), (Samples{{row(part, "compile", "compile"), 0},
                                                                           {row(part, "parse", "compile/parse"), 0},
                                                                           {row(part, "emit", "(overflow)"), 0}}));
  }
}

TEST(ExportedSplit, PathsPastTheLimitAddUpTheirWaits) {
  observatory::set_profiling({.cpu = true});
  for (const char* parent : {"a", "b"}) {
    const observatory::Phase outer(parent);
    OBS_PHASE("sleep");
    std::this_thread::sleep_for(milliseconds(20));
  }
  const Scraped each = scrape();
  const Scraped summed = scrape({.max_paths = 0});
  double waits = 0;
  for (const std::string part : {"blocked", "preempted"}) {
    const std::string start = "observatory_phase_" + part + R"(_seconds_total{phase="sleep",path=")";
    waits += summed[start + "(overflow)\"}"];
    EXPECT_NEAR(summed[start + "(overflow)\"}"], each[start + "a/sleep\"}"] + each[start + "b/sleep\"}"], 1e-12);
  }
  EXPECT_GT(waits, 0.02);
}

TEST_F(ExportedPhases, TimesIncludeWhatIsStillRunning) {
  OBS_PHASE("compile");
  clock.advance(milliseconds(250));
  run("parse", milliseconds(500));
  run("parse", milliseconds(1000));
  const Scraped scraped = scrape();
  EXPECT_EQ(scraped[row("self_seconds_total", "compile", "compile")], 0.25);
  EXPECT_EQ(scraped[row("seconds_total", "compile", "compile")], 1.75);
  EXPECT_EQ(scraped[row("calls_total", "compile", "compile")], 0);
  EXPECT_EQ(scraped[row("self_seconds_total", "parse", "compile/parse")], 1.5);
  EXPECT_EQ(scraped[row("calls_total", "parse", "compile/parse")], 2);
  EXPECT_EQ(scraped[R"(observatory_phase_open_calls{phase="compile"})"], 1);
  EXPECT_EQ(scraped.starting_with("observatory_phase_duration_seconds_count"),
            (Samples{{R"(observatory_phase_duration_seconds_count{phase="parse"})", 2}}));
}

TEST_F(ExportedPhases, SlashInANameCannotPassForAStep) {
  run_under("a", "b", milliseconds(1));
  run("a/b", milliseconds(2));
  run("a%2Fb", milliseconds(3));
  const Scraped scraped = scrape();
  EXPECT_EQ(scraped[row("self_seconds_total", "b", "a/b")], 0.001);
  EXPECT_EQ(scraped[row("self_seconds_total", "a/b", "a%2Fb")], 0.002);
  EXPECT_EQ(scraped[row("self_seconds_total", "a%2Fb", "a%252Fb")], 0.003);
}

TEST_F(ExportedPhases, HistogramMergesANamesPathsUnderInclusiveBounds) {
  run("p", nanoseconds(0));
  run("p", nanoseconds(1024));
  run_under("outer", "p", nanoseconds(1025));
  run("p", std::chrono::hours(1));
  const Scraped scraped = scrape();
  const std::string bucket = R"(observatory_phase_duration_seconds_bucket{phase="p",le=")";
  EXPECT_EQ(scraped.starting_with(bucket).size(), 33U);
  EXPECT_EQ(scraped[bucket + "1.28e-07\"}"], 1);
  EXPECT_EQ(scraped[bucket + "5.12e-07\"}"], 1);
  EXPECT_EQ(scraped[bucket + "1.024e-06\"}"], 2);
  EXPECT_EQ(scraped[bucket + "2.048e-06\"}"], 3);
  EXPECT_EQ(scraped[bucket + "274.877906944\"}"], 3);
  EXPECT_EQ(scraped[bucket + "+Inf\"}"], 4);
  EXPECT_EQ(scraped[R"(observatory_phase_duration_seconds_sum{phase="p"})"], 3600.000002049);
}

TEST_F(ExportedPhases, WaitMemoryAndCountersAppearWhereThereAreAny) {
  run("plain", milliseconds(1));
  {
    observatory::Task task("job");
    observatory::record_allocation(100);
    observatory::record_free(100);
    observatory::record_allocation(30);
    OBS_PHASE_COUNT("tokens", 12);
    task.suspend();
    clock.advance(milliseconds(500));
  }
  const Scraped scraped = scrape();
  EXPECT_EQ(scraped.starting_with("observatory_phase_wait"), (Samples{{row("wait_seconds_total", "job", "job"), 0.5}}));
  EXPECT_EQ(scraped.starting_with("observatory_phase_alloc"),
            (Samples{{row("allocated_bytes_total", "job", "job"), 130}}));
  EXPECT_EQ(scraped.starting_with("observatory_phase_peak"), (Samples{{row("peak_bytes", "job", "job"), 100}}));
  EXPECT_EQ(scraped.starting_with("observatory_phase_counts"),
            (Samples{{R"(observatory_phase_counts_total{phase="job",path="job",counter="tokens"})", 12}}));
}

TEST_F(ExportedPhases, StalledCallIsAGaugeUntilItEndsAndThenACount) {
  const std::string stalled = R"(observatory_phase_stalled_threads{phase="query"})";
  const std::string over = R"(observatory_phase_over_budget_calls_total{phase="query"})";
  observatory::set_budget("query", milliseconds(100));
  run("unbudgeted", milliseconds(500));
  observatory::Phase query("query");
  clock.advance(milliseconds(100));
  EXPECT_EQ(scrape().starting_with("observatory_phase_stalled"), (Samples{{stalled, 0}}));
  {
    OBS_PHASE("plan");
    OBS_PHASE("query");
    clock.advance(milliseconds(101));
    EXPECT_EQ(scrape()[stalled], 1) << "one thread, though two of its calls are late";
    EXPECT_EQ(scrape()[over], 0);
  }
  query.end();
  const Scraped scraped = scrape();
  EXPECT_EQ(scraped[stalled], 0);
  EXPECT_EQ(scraped[over], 2);
  EXPECT_EQ(scraped[R"(observatory_phase_budget_seconds{phase="query"})"], 0.1);
}

TEST_F(ExportedPhases, LaterPathsAreSummedByPhaseAndEarlierOnesNeverMove) {
  run("a", milliseconds(1));
  run_under("b", "x", milliseconds(2));
  // These come before b in the tree, but were recorded after it.
  for (const char* parent : {"a", "c"}) {
    const observatory::Phase outer(parent);
    OBS_PHASE("x");
    OBS_PHASE_COUNT("n", 3);
    clock.advance(milliseconds(4));
  }
  const Scraped scraped = scrape({.max_paths = 3});
  EXPECT_EQ(scraped.starting_with("observatory_phase_self"),
            (Samples{{row("self_seconds_total", "a", "a"), 0.001},
                     {row("self_seconds_total", "b", "b"), 0},
                     {row("self_seconds_total", "x", "b/x"), 0.002},
                     {row("self_seconds_total", "x", "(overflow)"), 0.008},
                     {row("self_seconds_total", "c", "(overflow)"), 0}}));
  EXPECT_EQ(scraped[R"x(observatory_phase_counts_total{phase="x",path="(overflow)",counter="n"})x"], 6);
  EXPECT_EQ(scrape({.max_paths = 0})[R"(observatory_phase_duration_seconds_count{phase="x"})"], 3);
}

TEST_F(ExportedPhases, AThousandPathsAndHistogramsAreKeptByDefault) {
  for (int i = 0; i < 1200; ++i) run("p" + std::to_string(i), milliseconds(1));
  const Scraped scraped = scrape();
  EXPECT_EQ(scraped[row("calls_total", "p999", "p999")], 1);
  EXPECT_EQ(scraped[row("calls_total", "p1000", "(overflow)")], 1);
  EXPECT_EQ(scraped.starting_with("observatory_phase_calls").size(), 1200U);
  EXPECT_EQ(scraped.starting_with("observatory_phase_duration_seconds_count").size(), 1001U);
  EXPECT_EQ(scraped[R"x(observatory_phase_duration_seconds_count{phase="(overflow)"})x"], 200);
}

TEST_F(ExportedPhases, TreesOwnOverflowRowRepeatsNoSeries) {
  observatory::set_limits({.depth = 2});
  run("(overflow)", milliseconds(4));
  {
    OBS_PHASE("a");
    run_under("b", "deep", milliseconds(1));
  }
  run_under("c", "(overflow)", milliseconds(2));
  const Scraped scraped = scrape({.max_paths = 5});
  EXPECT_EQ(scraped[row("self_seconds_total", "deep", "a/b/(overflow)/deep")], 0.001);
  EXPECT_EQ(scraped[row("self_seconds_total", "(overflow)", "(overflow)")], 0.006);
}

TEST(ExportedClock, SampledTimesAreCalledEstimates) {
  observatory::set_clock(observatory::Clock::sampled);
  observatory::set_budget("p", milliseconds(1));
  { OBS_PHASE("p"); }
  const Scraped scraped = scrape();
  EXPECT_THAT(scraped.starting_with("observatory_phase_over_budget"), IsEmpty());
  EXPECT_THAT(scraped.body, HasSubstr("Estimated by sampling.\n# TYPE observatory_phase_self_seconds_total"));
  EXPECT_THAT(scraped.body, HasSubstr("clock=\"sampled\"} 1\n"));
  EXPECT_THAT(scraped.starting_with("observatory_phase_duration"), IsEmpty());
}

}  // namespace
}  // namespace prometheus_test
