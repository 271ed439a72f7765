#include <cmath>

#include "dumps.h"

namespace observatory {
namespace {

Snapshot process_with(std::int64_t pid, Metric metric) {
  return {.process = {"app", pid}, .metrics = {std::move(metric)}};
}

Metric metric_of(MetricType type, Series series, Unit unit = Unit::none) {
  return {"m", type, "", unit, {std::move(series)}};
}

/// "a=1,b=2 7" for each series of a metric.
std::vector<std::string> series_lines(const Metric& metric) {
  std::vector<std::string> lines;
  for (const Series& series : metric.series) {
    std::string line;
    for (const Label& label : series.labels) line += (line.empty() ? "" : ",") + label.name + '=' + label.value;
    lines.push_back(line + ' ' + ::testing::PrintToString(series.value));
  }
  return lines;
}

std::string only_conflict(const Snapshot& merged) {
  EXPECT_EQ(merged.problems.size(), 1U);
  EXPECT_EQ(merged.problems.at(0).kind, "merge_conflict");
  return merged.problems.at(0).message;
}

TEST(Merge, OfNoneIsEmptyAndOfOneIsThatOne) {
  EXPECT_EQ(dump_of(merge({})), dump_of({}));
  EXPECT_EQ(dump_of(merge({sample_snapshot()})), dump_of(sample_snapshot()));
}

TEST(Merge, SumsPathsAndKeepsTheHighestPeakWithItsDetail) {
  Snapshot other = sample_snapshot();
  other.process = {"ld", 7, 1600000000000};
  other.phases[0].memory = MemoryStats{10, 2000000, 5, "huge.cc"};
  other.phases[0].children.insert(other.phases[0].children.begin(), phase_of("lex", 1, 5));
  const Snapshot merged = merge({sample_snapshot(), other});
  const PhaseStats& compile = merged.phases.at(0);
  EXPECT_EQ(compile.calls, 6U);
  EXPECT_EQ(compile.memory->allocated_bytes, 3146250U);
  EXPECT_EQ(compile.memory->absolute_peak_bytes, 1050512U);
  EXPECT_EQ(compile.memory->peak_detail, "huge.cc");
  EXPECT_EQ(compile.children.at(0).counters.at(0).value, 240000U);
  EXPECT_EQ(compile.children.at(0).children.at(0).calls, 40000U);
  EXPECT_EQ(compile.children.at(2).name, "lex");
  EXPECT_GT(compile.children.at(2).id, compile.id);
  EXPECT_TRUE(merged.phases.at(2).overflow);
  EXPECT_EQ(merged.process.name, "(several)");
  EXPECT_EQ(merged.process.started_unix_ms, 1600000000000);
  EXPECT_EQ(merged.elapsed_ns, 4000000000U);
  EXPECT_EQ(merged.threads.size(), 4U);
  ASSERT_EQ(merged.problems.size(), 1U);
  EXPECT_EQ(merged.problems[0].count, 20U);
}

TEST(Merge, WeighsThePhaseCostByCalls) {
  const Snapshot cheap{.phase_cost_ns = 10, .phases = {phase_of("a", 1, 1, {phase_of("b", 2, 1)})}};
  const Snapshot dear{.phase_cost_ns = 50, .phases = {phase_of("a", 1, 1)}};
  EXPECT_EQ(merge({cheap, dear}).phase_cost_ns, 20);
}

TEST(Merge, HasTheWallSpanBesideTheSumOfElapsedTimes) {
  const auto ran = [](std::int64_t from_ms, std::int64_t to_ms) {
    return Snapshot{
        .process = {"cc", 1, from_ms}, .clock = "tsc", .taken_unix_ms = to_ms, .elapsed_ns = (to_ms - from_ms) * 1e6};
  };
  const Snapshot two = snapshot_in(dump_of(merge({ran(1000, 2000), ran(500, 1500)})));
  EXPECT_THAT(text_of(two, {}), ::testing::StartsWith("cc, 1.50 s wall, 2.00 s elapsed in all processes,"));
  EXPECT_EQ(merge({two, ran(1900, 2500)}).wall_ns, 2'000'000'000U);
}

TEST(Merge, KeepsAFailure) {
  const Snapshot passed{.process = {.name = "cc", .exit_status = 0}};
  const Snapshot failed{.process = {.name = "cc", .exit_status = 3}};
  const Snapshot killed{.process = {.name = "cc", .signal = 9}};
  EXPECT_THAT(text_of(snapshot_in(dump_of(merge({passed, failed, killed, passed}))), {}),
              HasSubstr(", ended by signal 9, failed with status 3"));
}

TEST(Merge, LinesUpStartsWithinAMillisecond) {
  const auto started = [](std::int64_t ms, std::uint64_t fraction_ns) {
    return snapshot_in(
        dump_of({.process = {.started_unix_ms = ms, .start_fraction_ns = fraction_ns}, .trace = Trace{.end_ns = 5}}));
  };
  EXPECT_EQ(merge({started(8, 100), started(7, 999'000)}).trace->end_ns, 1105U);
}

TEST(Merge, CorrectsATraceForTheDriftOfItsClock) {
  const Trace trace{
      .end_ns = 1'000'000, .paths = {{"a"}}, .lanes = {{.calls = {{0, false, 500'000, 250'000}}}}, .drift_ns = -40};
  const TraceCall call = merge({snapshot_in(dump_of({.trace = trace})), {}}).trace->lanes.at(0).calls.at(0);
  EXPECT_EQ(call.start_ns, 499'980U);
  EXPECT_EQ(call.duration_ns, 249'990U);
}

TEST(Merge, HasAMaximumOnlyIfNoWindowCouldHoldALongerCall) {
  const auto with = [](std::optional<std::uint64_t> max_ns, std::uint64_t le_ns) {
    return Snapshot{
        .phases = {
            {.name = "a", .duration = DurationStats{1, static_cast<double>(le_ns), max_ns, 0, 0, 0, {{le_ns, 1}}}}}};
  };
  EXPECT_EQ(merge({with({}, 64), with(125, 128)}).phases.at(0).duration->max_ns, 125U);
  EXPECT_EQ(merge({with(125, 128), with({}, 128)}).phases.at(0).duration->max_ns, std::nullopt);
}

TEST(Merge, SumsCountersExactlyWhateverTheOrderOfLabels) {
  const auto counter = [](Labels labels, double value, std::uint64_t count) {
    return process_with(1, metric_of(MetricType::counter, {std::move(labels), value, count}));
  };
  const Snapshot merged = merge({counter({{"a", "1"}, {"b", "2"}}, 0x1p60, (1ULL << 60U) + 1),
                                 counter({{"b", "2"}, {"a", "1"}}, 2, 2), counter({}, 1.5, 1), counter({}, 0.5, 0)});
  ASSERT_EQ(merged.metrics.at(0).series.size(), 2U);
  EXPECT_EQ(merged.metrics[0].series[0].count, (1ULL << 60U) + 3);
  EXPECT_EQ(merged.metrics[0].series[1].count, 2U);
}

TEST(Merge, KeepsGaugesApartEvenWhenProcessesLookAlike) {
  const auto gauge = [](std::int64_t pid, double value, Labels labels = {}) {
    return process_with(pid, metric_of(MetricType::gauge, {std::move(labels), value}));
  };
  EXPECT_THAT(series_lines(merge({gauge(1, 5), gauge(1, 6), gauge(2, 7, {{"process", "own"}})}).metrics.at(0)),
              ElementsAre("process=app:1 5", "process=app:1#2 6", "exported_process=own,process=app:2 7"));
  const Snapshot pair = merge({gauge(1, 5), gauge(2, 6)});
  EXPECT_THAT(series_lines(merge({pair, pair}).metrics.at(0)),
              ElementsAre("process=app:1 5", "process=app:2 6", "process=app:1#2 5", "process=app:2#2 6"));
}

TEST(Merge, KeepsTheHostAndTheLabelThatAllShareAndElseNamesEachGaugesHost) {
  const auto on = [](const char* host, const char* label) {
    return Snapshot{.process = {"app", 1, 0, host, label}, .metrics = {metric_of(MetricType::gauge, {})}};
  };
  const Snapshot one_host = merge({on("a", "blue"), on("a", "green")});
  EXPECT_THAT(dump_of(one_host), HasSubstr(R"("started_unix_ms":0,"host":"a"})"));
  EXPECT_THAT(series_lines(one_host.metrics.at(0)), ElementsAre("process=app:1 0", "process=app:1#2 0"));
  const Snapshot two_hosts = merge({on("a", "blue"), on("b", "blue")});
  EXPECT_THAT(dump_of(two_hosts), HasSubstr(R"("started_unix_ms":0,"label":"blue"})"));
  EXPECT_THAT(series_lines(merge({two_hosts, on("a", "")}).metrics.at(0)),
              ElementsAre("process=a/app:1 0", "process=b/app:1 0", "process=a/app:1#2 0"));
  EXPECT_EQ(dump_of(merge({one_host, on("b", "")})), dump_of(merge({on("a", "blue"), on("a", "green"), on("b", "")})));
}

TEST(Merge, InStepsGivesWhatOneMergeDoes) {
  const Snapshot one = sample_snapshot();
  EXPECT_EQ(dump_of(merge({snapshot_in(dump_of(merge({one, one}))), one})), dump_of(merge({one, one, one})));
}

TEST(Merge, KeepsTheTenSlowestRuns) {
  std::vector<Snapshot> runs;
  for (std::uint64_t i = 1; i <= 12; ++i) {
    runs.push_back({.slowest = {{"run", {{.duration_ns = i * 5 % 13}}, {{.duration_ns = i}}}}});
  }
  const SlowestRuns slowest = merge(runs).slowest.at(0);
  ASSERT_EQ(slowest.runs.size(), 10U);
  for (std::size_t i = 0; i < 10; ++i) {
    EXPECT_EQ(slowest.runs[i].duration_ns, 12 - i);
    EXPECT_EQ(slowest.recent.at(i).duration_ns, 12 - i);
  }
}

TEST(Merge, KeepsAMetricOfAnotherTypeOrUnitUnderALongerName) {
  const Snapshot counter = process_with(1, metric_of(MetricType::counter, {{}, 1, 1}));
  const Snapshot bytes = process_with(2, metric_of(MetricType::counter, {{}, 2, 2}, Unit::bytes));
  const Snapshot merged = merge({counter, bytes, bytes});
  EXPECT_THAT(series_lines(*merged.find_metric("m")), ElementsAre(" 1"));
  EXPECT_THAT(series_lines(*merged.find_metric("m (counter in bytes)")), ElementsAre(" 4"));
  EXPECT_THAT(only_conflict(merged), HasSubstr("kept as \"m (counter in bytes)\""));
  EXPECT_THAT(only_conflict(merge({counter, process_with(2, metric_of(MetricType::gauge, {}))})),
              HasSubstr("kept as \"m (gauge)\""));
}

TEST(Merge, SumsHistogramsOnTheBoundsThatTheyShare) {
  const auto histogram = [](std::vector<HistogramBucket> buckets) {
    return process_with(1, metric_of(MetricType::histogram, {.count = 15, .sum = 2, .buckets = std::move(buckets)}));
  };
  const Snapshot merged =
      merge({histogram({{1, 1}, {2, 2}, {5, 4}, {HUGE_VAL, 8}}), histogram({{2, 10}, {3, 5}, {HUGE_VAL, 0}})});
  EXPECT_THAT(dump_of(merged),
              HasSubstr(R"("count":30,"sum":4,"buckets":[{"le":2,"count":13},{"le":"+Inf","count":17}])"));
  EXPECT_THAT(only_conflict(merged), HasSubstr("different bounds"));
}

TEST(Merge, ReportsClocksThatMeasureDifferently) {
  EXPECT_THAT(merge({{.clock = ""}, {.clock = "tsc"}, {.clock = "steady"}}).problems, IsEmpty());
  EXPECT_THAT(only_conflict(merge({{.clock = "tsc"}, {.clock = "cpu"}})), HasSubstr("tsc clock and of the cpu clock"));
  const Snapshot estimated = merge({{.clock = "tsc"}, {.clock = "sampled"}});
  EXPECT_EQ(estimated.clock, "sampled");
  EXPECT_THAT(only_conflict(estimated), HasSubstr("sampled clock"));
}

TEST(Merge, ReportsDifferentBudgets) {
  const auto with = [](std::uint64_t budget_ns) { return Snapshot{.phases = {{.name = "a", .budget_ns = budget_ns}}}; };
  EXPECT_THAT(merge({with(0), with(5), with(5)}).problems, IsEmpty());
  EXPECT_THAT(only_conflict(merge({with(4), with(5)})), HasSubstr("different budget_ns"));
}

// A search through what is merged so far would take this past the test's time limit.
TEST(Merge, TakesManySnapshotsThatShareNothing) {
  constexpr std::size_t count = 30'000;
  std::vector<Snapshot> many(count);
  for (std::size_t i = 0; i < count; ++i) {
    const std::string name = std::to_string(i);
    many[i] = {.phases = {{.name = name}, {.name = "shared", .counters = {{name, 1}}}},
               .metrics = {{"g", MetricType::gauge, "", Unit::none, {{}}},
                           {"c", MetricType::counter, "", Unit::none, {{.labels = {{"l", name}}}}}},
               .problems = {{"kind", 1, name}}};
  }
  const Snapshot merged = merge(many);
  EXPECT_EQ(merged.phases.size(), count + 1);
  EXPECT_EQ(merged.phases.at(1).counters.size(), count);
  EXPECT_EQ(merged.metrics.at(0).series.at(count - 1).labels[0].value, ":0#30000");
  EXPECT_EQ(merged.metrics.at(1).series.size(), count);
  EXPECT_EQ(merged.problems.size(), count);
}

}  // namespace
}  // namespace observatory
