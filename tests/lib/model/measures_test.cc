// Each row of the table, present or future, is carried by everything that walks it.
#include "model/measures.h"

#include <set>

#include "dumps.h"
#include "model/process_times.h"

namespace observatory {
namespace {

using detail::Aggregation;
using detail::Measure;

/// One phase in which each measure has its own value, from `base` up. Its one bucket fits its durations.
Snapshot with_each_measure(std::uint64_t base) {
  PhaseStats phase{.name = "a"};
  const std::uint64_t room_for_its_parts = 3 * base;
  for (const Measure& row : detail::measures) row.field.set(phase, base++);
  phase.self_ns = room_for_its_parts;
  phase.duration->buckets = {{*phase.duration->max_ns, phase.duration->count}};
  return {.phases = {phase}};
}

std::uint64_t value_in(const Snapshot& snapshot, const Measure& row) {
  return detail::saturated(row.value(snapshot.phases.at(0)));
}

TEST(Measures, HaveTheirOwnKeysFieldsAndFamilies) {
  std::set<std::pair<detail::PhasePart, std::string_view>> keys;
  std::set<std::string_view> names;
  std::set<std::uint64_t> values;
  for (const Measure& row : detail::measures) {
    EXPECT_TRUE(keys.emplace(row.field.part, row.key).second) << row.key;
    EXPECT_TRUE(values.insert(value_in(with_each_measure(100), row)).second) << row.key;
    if (row.prometheus.name.empty()) continue;
    EXPECT_TRUE(names.insert(row.prometheus.name).second) << row.key;
    EXPECT_EQ(row.prometheus.name.ends_with("_total"), row.aggregation == Aggregation::sum) << row.key;
  }
}

TEST(Measures, SurviveADump) {
  const Snapshot written = with_each_measure(100);
  const Snapshot read = snapshot_in(dump_of(written));
  for (const Measure& row : detail::measures) EXPECT_EQ(value_in(read, row), value_in(written, row)) << row.key;
}

TEST(Measures, MergeAndSubtractAsTheirRowsSay) {
  const Snapshot low = with_each_measure(100);
  const Snapshot high = with_each_measure(1000);
  const Snapshot merged = merge({high, low});
  const Snapshot window = high - low;
  for (const Measure& row : detail::measures) {
    const std::uint64_t later = value_in(high, row);
    EXPECT_EQ(value_in(merged, row), row.adds_up() ? later + value_in(low, row) : later) << row.key;
    if (row.key == "count") continue;  // A window counts its buckets, and these two have different bounds.
    EXPECT_EQ(value_in(window, row), row.aggregation == Aggregation::sum ? later - value_in(low, row) : later)
        << row.key;
  }
}

TEST(ProcessTimes, SurviveADumpAFilterAMergeAndAWindow) {
  for (const detail::ProcessTime& time : detail::process_times) {
    Snapshot low;
    Snapshot high;
    low.*time.member = 100;
    high.*time.member = 1000;
    EXPECT_EQ(snapshot_in(dump_of(high)).*time.member, 1000U) << time.key;
    EXPECT_EQ(filtered(high, "a").*time.member, 1000U) << time.key;
    EXPECT_EQ(merge({high, low}).*time.member, 1100U) << time.key;
    EXPECT_EQ((high - low).*time.member, 900U) << time.key;
    EXPECT_EQ(dump_of({}).find(time.key) != std::string::npos, time.key == "elapsed_ns") << time.key;
  }
}

TEST(PhaseFlags, IncompleteLastsWhileTheTopLevelOverflowHasTime) {
  const auto with_lost = [](std::uint64_t kept_ns, std::uint64_t lost_ns) {
    Snapshot made{.phases = {phase_of("a", 1, kept_ns), phase_of("(overflow)", 0, lost_ns)}};
    made.phases[0].incomplete = lost_ns != 0;
    made.phases[1].overflow = true;
    return made;
  };
  EXPECT_TRUE(snapshot_in(dump_of(with_lost(1, 1))).phases.at(0).incomplete);
  EXPECT_TRUE(merge({with_lost(1, 0), with_lost(1, 1)}).phases.at(0).incomplete);
  EXPECT_TRUE((with_lost(2, 2) - with_lost(1, 1)).phases.at(0).incomplete);
  EXPECT_FALSE((with_lost(2, 1) - with_lost(1, 1)).phases.at(0).incomplete);
  EXPECT_EQ(dump_of(with_lost(1, 0)).find("incomplete"), std::string::npos);
}

TEST(PhaseFlags, AKnownPeakDoesNotStandInForOneThatIsFreedElsewhere) {
  Snapshot known{.phases = {phase_of("a", 1, 1)}};
  Snapshot doubtful = known;
  known.phases[0].memory = MemoryStats{10, 10, 10, "small"};
  doubtful.phases[0].memory = MemoryStats{.allocated_bytes = 1000, .freed_elsewhere = true};
  EXPECT_THAT(dump_of(merge({known, snapshot_in(dump_of(doubtful))})),
              HasSubstr(R"("memory":{"allocated_bytes":1010,"peak_detail":"","freed_elsewhere":true})"));
  EXPECT_TRUE((doubtful - known).phases.at(0).memory->freed_elsewhere);
  doubtful.phases[0].memory->peak_bytes = 5;
  EXPECT_THAT(dump_of(merge({doubtful, known})),
              HasSubstr(R"({"allocated_bytes":1010,"peak_bytes":10,"peak_detail":"small","freed_elsewhere":true})"));
}

TEST(Measures, CountsSaturateInsteadOfWrapping) {
  const Snapshot large{.phases = {phase_of("a", UINT64_MAX - 1, 1)}};
  EXPECT_EQ(merge({large, large}).phases.at(0).calls, UINT64_MAX);
}

}  // namespace
}  // namespace observatory
