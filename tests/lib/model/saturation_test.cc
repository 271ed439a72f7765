// Sums past 64 bits, through everything that reads a snapshot.
#include <nlohmann/json.hpp>

#include "dumps.h"
#include "model/measures.h"
#include "model/process_times.h"

namespace observatory {
namespace {

using detail::Wide;
using ::testing::Not;

constexpr std::uint64_t exa = 1'000'000'000'000'000'000;

/// Ten of 10^18 in each sum, so that two of them pass 2^64.
Snapshot nearly_full() {
  PhaseStats serve = phase_of("serve", 1'000'000'000, 10 * exa);
  serve.wait_ns = 10 * exa;
  serve.duration = DurationStats{1'000'000'000, 10 * exa, 10'000'000'000, 0, 0, 0, {{10'737'418'240, 1'000'000'000}}};
  serve.memory = MemoryStats{10 * exa};
  serve.counters = {{"bytes", 10 * exa}};
  return {.elapsed_ns = exa, .phases = {serve, phase_of("small", 1, exa)}, .outside_ns = 10 * exa};
}

Snapshot times(std::size_t count) { return merge(std::vector(count, nearly_full())); }

std::vector<std::string> kinds_in(const Snapshot& snapshot) {
  std::vector<std::string> kinds;
  for (const Problem& problem : snapshot.problems) kinds.push_back(problem.kind + " x" + std::to_string(problem.count));
  return kinds;
}

TEST(Saturation, ADumpHasTheExcessBesideEachFullField) {
  const std::string dump = dump_of(times(4));
  const auto document = nlohmann::json::parse(dump);
  const std::string rest = "21553255926290448385";  // 4 * 10^19 - (2^64 - 1)
  EXPECT_EQ(document["outside_ns"], UINT64_MAX);
  EXPECT_EQ(document["excess"], nlohmann::json({{"outside_ns", rest}}));
  EXPECT_EQ(document["phases"][0]["duration"]["sum_ns"], UINT64_MAX);
  EXPECT_EQ(document["phases"][0]["excess"], nlohmann::json({{"total_ns", rest},
                                                             {"self_ns", rest},
                                                             {"wait_ns", rest},
                                                             {"duration.sum_ns", rest},
                                                             {"memory.allocated_bytes", rest},
                                                             {"counters.bytes", rest}}));
  EXPECT_FALSE(document["phases"][1].contains("excess"));
  EXPECT_EQ(dump_of(snapshot_in(dump)), dump);
  EXPECT_TRUE(detail::measure::wait_ns.value(snapshot_in(dump).phases.at(0)) == Wide{40} * exa);
}

TEST(Saturation, AnExcessThatIsNoNumberIsRefused) {
  auto document = nlohmann::json::parse(dump_of(times(2)));
  document["phases"][0]["excess"]["wait_ns"] = "-1";
  EXPECT_EQ(read_dump(document.dump()).error,
            "In the dump, .phases[0].excess.wait_ns must be a string of 1 to 38 digits.");
}

TEST(Saturation, AWindowBetweenFullFieldsIsExact) {
  const Snapshot window = times(5) - times(4);
  const PhaseStats& serve = window.phases.at(0);
  for (const std::uint64_t sum : {serve.total_ns, serve.self_ns, serve.wait_ns, serve.duration->sum_ns,
                                  serve.memory->allocated_bytes, serve.counters.at(0).value, window.outside_ns}) {
    EXPECT_EQ(sum, 10 * exa);
  }
  EXPECT_THAT(dump_of(window), Not(HasSubstr("excess")));
}

TEST(Saturation, OnlyASnapshotWithAFullFieldHasTheProblem) {
  EXPECT_THAT(kinds_in(times(2)), ElementsAre("sum_saturated x7"));
  EXPECT_THAT(times(2).problems.at(0).message, HasSubstr("total_ns of phase \"serve\""));
  EXPECT_THAT(kinds_in(merge({times(2), times(2)})), ElementsAre("sum_saturated x7"));
  EXPECT_THAT(kinds_in(times(4) - times(2)), ElementsAre("sum_saturated x7"));
  EXPECT_THAT(kinds_in(times(2) - times(1)), IsEmpty());
  EXPECT_THAT(kinds_in(filtered(times(2), "small")), ElementsAre("sum_saturated x1"));
}

TEST(Saturation, AMergedCounterKeepsItsValue) {
  const Snapshot one{.metrics = {{"bytes", MetricType::counter, "", Unit::none, {{.value = 1e19, .count = 10 * exa}}}}};
  const Snapshot three = snapshot_in(dump_of(merge({one, one, one})));
  EXPECT_EQ(three.metrics.at(0).series.at(0).count, UINT64_MAX);
  EXPECT_EQ(three.metrics.at(0).series.at(0).value, 3e19);
  EXPECT_THAT(kinds_in(three), ElementsAre("sum_saturated x1"));
}

TEST(Saturation, ReportsUseTheWholeSums) {
  const Snapshot sums = times(4);
  const std::string tree = text_of(sums, {});
  EXPECT_THAT(tree, ::testing::ContainsRegex("serve +40000000000 s +90.9% +40000000000 s +4000000000 +10.0 s "));
  EXPECT_THAT(tree, HasSubstr("bytes 40000000000000000000 (1000000/ms)"));
  EXPECT_THAT(tree, HasSubstr("Outside every phase: 40000000000 s, 47.6% "));
  EXPECT_THAT(text_of(sums, {Format::flat}), HasSubstr("40000000000000.00ms  90.91%"));
  EXPECT_THAT(text_of(sums, {Format::pipeline}), HasSubstr("44000000000000.000  100.0%  40000000000000000000"));
  EXPECT_THAT(text_of(sums, {Format::nvp}), HasSubstr("\"serve_time\"=40000000000000.000000\n"));
  EXPECT_THAT(text_of(sums, {Format::folded}), HasSubstr("serve 40000000000000000000\n"));
}

}  // namespace
}  // namespace observatory
