#include <gmock/gmock.h>

#include <algorithm>
#include <iterator>
#include <limits>
#include <sstream>

#include "sample.h"

namespace observatory {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

constexpr std::initializer_list<Format> text_formats = {Format::tree, Format::flat, Format::pipeline, Format::nvp,
                                                        Format::folded};

/// Each line, split at spaces.
std::vector<std::vector<std::string>> fields_of(const std::string& text) {
  std::vector<std::vector<std::string>> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    std::istringstream words(line);
    lines.emplace_back(std::istream_iterator<std::string>(words), std::istream_iterator<std::string>());
  }
  return lines;
}

std::string gauge_text(double value, Unit unit) {
  const Snapshot snapshot{.metrics = {{"g", MetricType::gauge, "", unit, {{.value = value}}}}};
  const std::vector<std::string> row = fields_of(text_of(snapshot, {})).back();
  return row.size() == 3 ? row[1] + ' ' + row[2] : row.at(1);
}

TEST(TreeReport, ListsTheTwentyCapturesWithTheSlowestRunsWorstFirst) {
  Snapshot made{.clock = "tsc", .phases = {{.name = "any", .calls = 1}}};
  for (std::uint64_t i = 1; i <= 30; ++i) made.slowest.push_back({"command" + std::to_string(i), {{"", i * 1000}}});
  Zone zone;
  const std::string text(report(made, zone));
  EXPECT_THAT(
      text, ::testing::ContainsRegex("\nslowest +time\ncommand30 .*\ncommand11 [^\n]*\nThe page and JSON have all 30"));
}

TEST(TextReports, HiddenNamesShowOnlyWhenAskedFor) {
  for (const Format format : text_formats) {
    const std::string text = text_of(sample_snapshot(), {format});
    for (const char* name : {"_pool", "_checksum", "_retries"}) EXPECT_THAT(text, Not(HasSubstr(name)));
    EXPECT_THAT(text, HasSubstr("link"));
    const std::string all = text_of(sample_snapshot(), {.format = format, .show_hidden = true});
    EXPECT_THAT(all, HasSubstr("_pool"));
    EXPECT_THAT(all, HasSubstr("_checksum"));
  }
  EXPECT_THAT(text_of(sample_snapshot(), {.show_hidden = true}), HasSubstr("_retries 2 (0.08/ms)"));
}

TEST(TextReports, SampledTimesAreLabelledAsEstimates) {
  Snapshot sampled = sample_snapshot();
  sampled.clock = "sampled";
  for (const Format format : text_formats) {
    const std::string text = text_of(sampled, {format});
    EXPECT_THAT(text.substr(0, text.find('\n')), HasSubstr("times are estimates"));
    EXPECT_THAT(text_of(sample_snapshot(), {format}), Not(HasSubstr("estimates")));
  }
}

TEST(TextReports, NamesCannotBreakLinesOrCommandATerminal) {
  const auto named = [](const std::string& name) {
    PhaseStats phase = phase_of(name, 1, 1000);
    phase.memory = MemoryStats{1, 1, 1, name};
    phase.counters = {{name, 1}};
    return Snapshot{.process = {name},
                    .clock = name,
                    .phases = {phase},
                    .metrics = {{name, MetricType::counter, name, Unit::none, {{.labels = {{name, name}}}}}},
                    .threads = {{1, name, {{name}}}},
                    .slowest = {{name, {{name}}}},
                    .problems = {{name, 1, name}}};
  };
  const std::string hostile = std::string("a\n\r\x1b[2J\xC2\x9B\u2028") + '\0' + 'z';
  for (const Format format : text_formats) {
    const std::string text = text_of(named(hostile), {format});
    EXPECT_EQ(text.find_first_of("\r\x1b\x9B\xA8"), std::string::npos) << text;
    EXPECT_EQ(fields_of(text).size(), fields_of(text_of(named("tame"), {format})).size()) << text;
  }
}

TEST(TextReports, EmptySnapshotGivesNoNaN) {
  EXPECT_EQ(text_of({}, {Format::tree}), "0 ns elapsed\n\nNo phases.\n");
  EXPECT_THAT(fields_of(text_of({}, {Format::flat})).back(), ElementsAre("Total", "0.00ms", "0.00%", "0", "0.00%"));
  EXPECT_THAT(fields_of(text_of({}, {Format::pipeline})).back(), ElementsAre("Total", "0.000", "0.0%"));
  EXPECT_EQ(text_of({}, {Format::nvp}), "");
  EXPECT_EQ(text_of({}, {Format::folded}), "");
}

TEST(TreeReport, UnitsScaleAndRoundAcrossTheirBorders) {
  EXPECT_EQ(gauge_text(0, Unit::bytes), "0 B");
  EXPECT_EQ(gauge_text(1023, Unit::bytes), "1023 B");
  EXPECT_EQ(gauge_text(-1536, Unit::bytes), "-1.50 KiB");
  EXPECT_EQ(gauge_text(1048575, Unit::bytes), "1.00 MiB");
  EXPECT_EQ(gauge_text(9.996e-6, Unit::seconds), "10.0 us");
  EXPECT_EQ(gauge_text(0.9996, Unit::seconds), "1.00 s");
  EXPECT_EQ(gauge_text(86400, Unit::seconds), "86400 s");
  EXPECT_EQ(gauge_text(100000, Unit::none), "100000");
  EXPECT_EQ(gauge_text(-1e300, Unit::none), "-1e+300");
  EXPECT_EQ(gauge_text(std::numeric_limits<double>::quiet_NaN(), Unit::bytes), "NaN");
}

TEST(TreeReport, PhaseCountersScaleByTheirMetricsUnit) {
  Snapshot snapshot{.phases = {phase_of("read", 1, 2000000)},
                    .metrics = {{"input", MetricType::counter, "", Unit::bytes, {{.count = 3072}}}}};
  snapshot.phases[0].counters = {{"input", 3072}};
  EXPECT_THAT(text_of(snapshot, {.filter = "read"}), HasSubstr("input 3.00 KiB (1.50 KiB/ms)"));
}

TEST(TreeReport, HostsCounterKeepsItsFraction) {
  const Snapshot snapshot{.elapsed_ns = 500000000,
                          .metrics = {{"c", MetricType::counter, "", Unit::none, {{.value = 1.5, .count = 1}}}}};
  EXPECT_THAT(fields_of(text_of(snapshot, {})).back(), ElementsAre("c", "1.5", "3.00/s"));
}

TEST(TreeReport, OverheadIsCallsTimesCost) {
  const Snapshot snapshot{.phase_cost_ns = 25, .phases = {phase_of("a", 100, 500000, {phase_of("_b", 300, 500000)})}};
  EXPECT_THAT(text_of(snapshot, {}),
              HasSubstr("Overhead: at least 10.0 us, 1.00% of the time in phases (400 calls at 25 ns).\n"));
}

TEST(TreeReport, PhaseUnderTenTimesItsCostIsTooShort) {
  Snapshot snapshot{.phase_cost_ns = 25, .phases = {phase_of("a", 2, 500)}};
  snapshot.phases[0].duration = DurationStats{2, 500};
  EXPECT_THAT(text_of(snapshot, {}), Not(HasSubstr("too short")));
  snapshot.phases[0].duration = DurationStats{2, 499};
  EXPECT_THAT(text_of(snapshot, {}), HasSubstr("too short to time well"));
}

TEST(TreeReport, RecursiveRowSaysWhoseMeanItIsAndJudgesEveryCall) {
  Snapshot snapshot{.phase_cost_ns = 25, .phases = {phase_of("a", 39, 10000)}};
  snapshot.phases[0].duration = DurationStats{1, 10000};
  snapshot.phases[0].open = 1;
  EXPECT_THAT(text_of(snapshot, {}), HasSubstr("  mean of 1 outermost call\n"));
  snapshot.phases[0].open = 2;
  snapshot.phases[0].duration->count = 2;
  EXPECT_THAT(text_of(snapshot, {}), HasSubstr("  mean of 2 outermost calls, too short to time well\n"));
  snapshot.phases[0].duration->count = 39;
  EXPECT_THAT(text_of(snapshot, {}), Not(HasSubstr("outermost")));
}

TEST(TreeReport, SaysHowMuchTimeWasOutsideEveryPhaseWhateverTheFilter) {
  const Snapshot snapshot{.phases = {phase_of("a", 1, 3000000), phase_of("b", 1, 2000000)}, .outside_ns = 97000000};
  EXPECT_THAT(text_of(snapshot, {.filter = "a"}),
              HasSubstr("\nOutside every phase: 97.0 ms, 95.1% of the recording threads' time.\n"));
}

TEST(TreeReport, TheBoundOnOverheadIsAShareOfCpuTime) {
  const Snapshot snapshot{
      .phase_cost_ns = 25, .phases = {phase_of("a", 1, 9000000)}, .overhead_ns = 98000, .cpu_ns = 1000000};
  EXPECT_THAT(text_of(snapshot, {}), HasSubstr("\nOverhead: at least 98.0 us, 9.80% of the process's CPU time.\n"));
}

TEST(TreeReport, RowSaysHowMuchIsOverheadOnceThatIsOverAFifth) {
  const auto with_overhead = [](std::uint64_t overhead_ns) {
    Snapshot snapshot{.phases = {phase_of("a", 1, 1000)}};
    snapshot.phases[0].overhead_ns = overhead_ns;
    return text_of(snapshot, {});
  };
  EXPECT_THAT(with_overhead(200), Not(HasSubstr("overhead")));
  EXPECT_THAT(with_overhead(201), HasSubstr("at least 20% of self is overhead"));
  EXPECT_THAT(with_overhead(5000), HasSubstr("at least 100% of self is overhead"));
}

TEST(TextReports, SayWhyARowLacksTimeOrAPeak) {
  Snapshot snapshot{.phases = {phase_of("a", 1, 1000), phase_of("b", 1, 1000)}};
  snapshot.phases[0].incomplete = true;
  snapshot.phases[0].memory = MemoryStats{.allocated_bytes = 100, .freed_elsewhere = true};
  snapshot.phases[1].memory = MemoryStats{7, 7, 7, "small"};
  EXPECT_THAT(text_of(snapshot, {}), HasSubstr("incomplete: some of its time is in the top-level (overflow), "
                                               "no peak: other threads free this memory\n"));
  EXPECT_THAT(text_of(snapshot, {Format::pipeline}),
              ::testing::ContainsRegex("Total +0.002 +100.0% +107 +no peak: other threads free this memory"));
}

TEST(TreeReport, FoldedRecursionIsNoProblem) {
  const std::string text = text_of({.problems = {{"repeat_limit", 3, "a"}, {"repeat_limit", 4, "b"}}}, {});
  EXPECT_THAT(text, HasSubstr("\nDeep recursion was folded into (overflow) rows 7 times.\n"));
  EXPECT_THAT(text, Not(HasSubstr("problem")));
}

TEST(FlatReport, RowsHaveFiveFieldsWhateverTheirSize) {
  const std::string long_name(256, 'x');
  const Snapshot snapshot{.phases = {phase_of("", 0, 0), phase_of("a b\tc\u00A0d", 0, 4999), phase_of("Total", 0, 5000),
                                     phase_of(long_name, 18'000'000'000'000'000'000U, 0x1p64 - 10240)}};
  const auto lines = fields_of(text_of(snapshot, {Format::flat}));
  ASSERT_EQ(lines.size(), 8U);
  EXPECT_THAT(lines[1], ElementsAre(std::string(88, '=')));
  EXPECT_THAT(lines[2], ElementsAre(long_name, "18446744073709.54ms", "100.00%", "18000000000000000000", "100.00%"));
  EXPECT_THAT(lines[3], ElementsAre("'Total'", "0.01ms", "0.00%", "0", "0.00%"));
  EXPECT_THAT(lines[4], ElementsAre("a_b_c_d", "0.00ms", "0.00%", "0", "0.00%"));
  EXPECT_THAT(lines[5], ElementsAre("_", "0.00ms", "0.00%", "0", "0.00%"));
  EXPECT_THAT(lines[6], ElementsAre(std::string(88, '-')));
}

TEST(PathReports, FoldedFramesKeepTheWidthOfTheirHiddenChildren) {
  const PhaseStats hidden = phase_of("_b", 1, 20, {phase_of("_c", 1, 300)});
  const Snapshot snapshot{.phases = {phase_of("a", 1, 1, {hidden, phase_of("_d", 1, 4000)})}};
  EXPECT_EQ(text_of(snapshot, {Format::folded}), "a 1\na;(hidden) 4320\n");
}

TEST(TextReports, HaveNoBytesIfNoPhaseHasReportedAny) {
  const Snapshot snapshot{.phases = {phase_of("a", 1, 1'000'000)}};
  EXPECT_EQ(text_of(snapshot, {Format::nvp}), "\"a_time\"=1.000000\n");
  EXPECT_THAT(fields_of(text_of(snapshot, {Format::pipeline})).back(), ElementsAre("Total", "1.000", "100.0%"));
}

TEST(TextReports, TheDumpHasNoCountOfCallsOverBudgetUnderTheSampledClock) {
  Snapshot snapshot{.clock = "tsc", .phases = {{.name = "a", .calls = 1, .budget_ns = 5}}};
  EXPECT_THAT(text_of(snapshot, {Format::json}), HasSubstr(R"("budget_ns":5,"over_budget_calls":0,)"));
  snapshot.clock = "sampled";
  EXPECT_THAT(text_of(snapshot, {Format::json}), HasSubstr(R"("budget_ns":5,"children")"));
}

TEST(PathReports, SeparatorsInNamesMakeNoFalseLevels) {
  const Snapshot snapshot{.phases = {phase_of("a/b;\"%", 1, 0, {phase_of("c d", 1, 1500001)})}};
  EXPECT_EQ(text_of(snapshot, {Format::folded}), "a/b_\"%;c d 1500001\n");
  EXPECT_THAT(text_of(snapshot, {Format::nvp}), StartsWith("\"a%2Fb;%22%25_time\"=1.500001\n"));
}

}  // namespace
}  // namespace observatory
