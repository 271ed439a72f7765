// Sums past 64 bits, through everything that reads a snapshot.
#include <nlohmann/json.hpp>

#include "dumps.h"

namespace observatory {
namespace {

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

void expect_each_sum(const Snapshot& snapshot, double expected) {
  const PhaseStats& serve = snapshot.phases.at(0);
  for (const double sum : {serve.total_ns, serve.self_ns, serve.wait_ns, serve.duration->sum_ns,
                           serve.memory->allocated_bytes, serve.counters.at(0).value, snapshot.outside_ns}) {
    EXPECT_EQ(sum, expected);
  }
}

/// The dump of times(4) as the first release wrote it.
nlohmann::json with_excess() {
  auto document = nlohmann::json::parse(dump_of(times(4)));
  const std::string rest = "21553255926290448385";  // 4 * 10^19 - (2^64 - 1)
  document["outside_ns"] = UINT64_MAX;
  document["excess"]["outside_ns"] = rest;
  nlohmann::json& serve = document["phases"][0];
  for (std::string key :
       {"total_ns", "self_ns", "wait_ns", "duration.sum_ns", "memory.allocated_bytes", "counters.bytes"}) {
    serve["excess"][key] = rest;
    std::ranges::replace(key, '.', '/');
    serve[nlohmann::json::json_pointer('/' + key)] = UINT64_MAX;
  }
  return document;
}

TEST(LargeSums, ADumpHasAllTheirDigits) {
  const std::string dump = dump_of(times(4));
  EXPECT_THAT(dump, HasSubstr(R"("self_ns":40000000000000000000,)"));
  expect_each_sum(snapshot_in(dump), 4e19);
  EXPECT_EQ(dump_of(snapshot_in(dump)), dump);
}

TEST(LargeSums, AStoredDumpWithAnExcessOpensWhole) { expect_each_sum(snapshot_in(with_excess().dump()), 4e19); }

TEST(LargeSums, AnExcessThatIsNoNumberIsRefused) {
  auto document = with_excess();
  document["phases"][0]["excess"]["wait_ns"] = "-1";
  EXPECT_EQ(read_dump(document.dump()).error,
            "In the dump, .phases[0].excess.wait_ns must be a string of 1 to 38 digits.");
}

TEST(LargeSums, AWindowBetweenThemIsRight) { expect_each_sum(times(5) - times(4), 1e19); }

TEST(LargeSums, AMergedCounterKeepsItsValue) {
  const Snapshot one{.metrics = {{"bytes", MetricType::counter, "", Unit::none, {{.value = 1e19, .count = 10 * exa}}}}};
  const Snapshot three = snapshot_in(dump_of(merge({one, one, one})));
  EXPECT_EQ(three.metrics.at(0).series.at(0).count, UINT64_MAX);
  EXPECT_EQ(three.metrics.at(0).series.at(0).value, 3e19);
}

TEST(LargeSums, ReportsUseTheWholeSums) {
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
