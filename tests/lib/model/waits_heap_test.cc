#include <gmock/gmock.h>
#include <observatory/report.h>

#include <string>

namespace observatory {
namespace {

using ::testing::HasSubstr;

/// After so many seconds. In each, "get" waits 0.6 s for a lock and 0.2 s unseen, and allocates 10 MiB.
Snapshot waiting_and_holding(std::uint64_t seconds, std::uint64_t live_mib) {
  const double ns = 1e9 * seconds;
  Snapshot made{.clock = "tsc", .elapsed_ns = ns};
  made.cpu_profiled_ns = made.waits_profiled_ns = made.heap_profiled_ns = ns;
  PhaseStats& get =
      made.phases.emplace_back(PhaseStats{.name = "get", .calls = seconds, .total_ns = ns, .self_ns = ns});
  get.blocked_ns = 0.8 * ns;
  get.computing_ns = 0.2 * ns;
  const FunctionStats finder{.name = "Table::find", .file = "/src/table.cc", .line = 12};
  get.waits = {{"lock", "compaction/fsync", 0.6 * ns, {finder}}};
  get.waits[0].functions[0].blocked_ns = 600'000'000 * seconds;
  const std::uint64_t allocated = 10 * seconds << 20U;
  const std::uint64_t live = live_mib << 20U;
  get.heap = {1.0 * allocated, 1.0 * live, 1.0 * live, {finder}};
  get.heap->functions[0].allocated_bytes = allocated;
  get.heap->functions[0].live_bytes = live;
  get.heap->functions[0].growth_bytes = static_cast<std::int64_t>(live);
  made.outside_waits = get.waits;
  made.outside_heap = get.heap;
  return made;
}

std::string written_as(Format format, const Snapshot& snapshot) {
  Zone zone;
  return std::string(report(snapshot, zone, {.format = format}));
}

TEST(WaitsAndHeap, ReadBackAsTheyWereWrittenAlsoWhereTheHeapHasShrunk) {
  Snapshot window = waiting_and_holding(3, 5) - waiting_and_holding(1, 8);
  window.threads = {{7, "reader", {}, ThreadWait{window.outside_waits.at(0), 9, true}}};
  const std::string dump = written_as(Format::json, window);
  EXPECT_THAT(dump, HasSubstr(R"("waits":[{"kind":"lock","on":"compaction/fsync","blocked_ns":1200000000,)"));
  EXPECT_THAT(dump, HasSubstr(R"("heap":{"allocated_bytes":20971520,"live_bytes":5242880,"growth_bytes":-3145728,)"));
  EXPECT_THAT(dump, HasSubstr(R"("holder":9,"deadlocked":true)"));
  EXPECT_EQ(written_as(Format::json, read_dump(dump).snapshot), dump);
}

TEST(WaitsAndHeap, AddUpOverProcessesAndSayWhenOneWasNotSampled) {
  Snapshot sum = merge({waiting_and_holding(1, 8), waiting_and_holding(2, 3)});
  sum.wall_ns = 0;
  EXPECT_EQ(written_as(Format::json, sum), written_as(Format::json, waiting_and_holding(3, 11)));
  EXPECT_THAT(written_as(Format::tree, merge({waiting_and_holding(1, 8), {.clock = "tsc", .elapsed_ns = 4e9}})),
              HasSubstr("The heap was not sampled for 4.00 s"));
}

TEST(WaitsAndHeap, TheTreeOpensBlockedTimeAndShowsWhatNoSampleMet) {
  EXPECT_THAT(written_as(Format::tree, waiting_and_holding(1, 8)),
              HasSubstr(" 800 ms                      get\n"
                        " 600 ms    75%  table.cc:12    lock, held by compaction/fsync, in Table::find\n"
                        " 200 ms    25%                 not met by any sample\n"));
}

TEST(WaitsAndHeap, TheTreeOfAWindowHasWhatGrew) {
  EXPECT_THAT(written_as(Format::tree, waiting_and_holding(3, 20) - waiting_and_holding(1, 8)),
              HasSubstr("20.0 MiB  +12.0 MiB   20.0 MiB               get\n"
                        "20.0 MiB  +12.0 MiB   20.0 MiB  table.cc:12    Table::find\n"));
}

TEST(WaitsAndHeap, TheTreeOfAWindowWithoutSamplingHasNothingAllocated) {
  Snapshot later = waiting_and_holding(1, 8);
  later.elapsed_ns *= 2;
  EXPECT_THAT(written_as(Format::tree, later - waiting_and_holding(1, 8)),
              ::testing::AllOf(HasSubstr("8.00 MiB"), ::testing::Not(HasSubstr("allocated  ")),
                               ::testing::Not(HasSubstr(" 0 B"))));
}

TEST(WaitsAndHeap, TheDumpOfAWindowWithoutSamplingHasNothingAllocated) {
  Snapshot later = waiting_and_holding(1, 6);
  later.elapsed_ns *= 2;
  const std::string dump = written_as(Format::json, later - waiting_and_holding(1, 8));
  EXPECT_THAT(dump, HasSubstr(R"("heap":{"live_bytes":6291456,"growth_bytes":-2097152,)"));
  EXPECT_THAT(dump, ::testing::Not(HasSubstr("allocated_bytes")));
  EXPECT_EQ(written_as(Format::json, read_dump(dump).snapshot), dump);
}

}  // namespace
}  // namespace observatory
