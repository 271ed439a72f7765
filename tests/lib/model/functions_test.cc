#include <gmock/gmock.h>
#include <observatory/report.h>

#include <string>

namespace observatory {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::uint64_t one_ms = 1'000'000;

/// One phase of `scale` times 100 ms: 30 blocked, 10 preempted, 40 in hash() and 10 in its caller.
Snapshot profiled(std::uint64_t scale) {
  const std::uint64_t ms = scale * one_ms;
  Snapshot snapshot{.clock = "tsc", .elapsed_ns = 100.0 * ms, .outside_ns = 10.0 * ms};
  snapshot.cpu_profiled_ns = snapshot.functions_profiled_ns = snapshot.elapsed_ns;
  snapshot.phases.push_back({.name = "write", .calls = scale, .total_ns = 100.0 * ms, .self_ns = 100.0 * ms});
  snapshot.phases[0].computing_ns = 60 * ms;
  snapshot.phases[0].blocked_ns = 30 * ms;
  snapshot.phases[0].preempted_ns = 10 * ms;
  snapshot.phases[0].functions = {{"put", "/src/db.cc", 7, 50 * ms, {{"hash;", "/src/hash.cc", 3, 40 * ms}}}};
  snapshot.outside_functions = {{"main", "", 0, 10 * ms}};
  return snapshot;
}

std::string text_in(const Snapshot& snapshot, ReportOptions options) {
  Zone zone;
  return std::string(report(snapshot, zone, options));
}

std::string dump_text(const Snapshot& snapshot) { return text_in(snapshot, {Format::json}); }

TEST(ProfiledSnapshots, ReadBackAsTheyWereWritten) {
  const std::string dump = dump_text(profiled(1));
  EXPECT_THAT(dump, HasSubstr(R"("functions":[{"name":"put","file":"/src/db.cc","line":7,"cpu_ns":50000000,)"));
  EXPECT_THAT(dump, HasSubstr(R"("blocked_ns":30000000,"preempted_ns":10000000)"));
  EXPECT_EQ(dump_text(read_dump(dump).snapshot), dump);
}

TEST(ProfiledSnapshots, WithoutAKeyForComputingHaveItOnlyIfNearlyAllTheirTimeWasSplit) {
  const auto computing_when_split_for = [](double share, bool has_key) {
    Snapshot made = profiled(1);
    made.cpu_profiled_ns *= share;
    made.phases[0].computing_ns = 0;
    std::string dump = dump_text(made);
    if (!has_key) dump.replace(dump.find("computing_ns"), 1, "_");
    return read_dump(dump).snapshot.phases.at(0).computing_ns;
  };
  EXPECT_EQ(computing_when_split_for(0.96, false), 60 * one_ms);
  EXPECT_EQ(computing_when_split_for(0.94, false), 0);
  EXPECT_EQ(computing_when_split_for(1, true), 0);
}

TEST(ProfiledSnapshots, TheTreeShowsWhatWasNotMeasuredAsThatAndNotAsZero) {
  Snapshot late = profiled(1);
  late.phases[0].computing_ns = 5 * one_ms;
  late.phases.push_back({.name = "before", .calls = 1, .total_ns = 7e6, .self_ns = 7e6});
  const std::string tree = text_in(late, {});
  EXPECT_THAT(tree, HasSubstr("preempted  not measured"));
  EXPECT_THAT(tree, HasSubstr("5.00 ms  30.0 ms    10.0 ms       55.0 ms"));
  EXPECT_THAT(tree, ::testing::ContainsRegex("before +7.00 ms +6.5% +7.00 ms +7.00 ms +1\n"));
}

TEST(ProfiledSnapshots, TheTreeNamesTheCulpritOfASlowRunAndOfAnIncident) {
  Snapshot made = profiled(1);
  made.slowest.push_back({.name = "write"});
  made.slowest[0].runs.push_back({.detail = "key", .duration_ns = 100 * one_ms, .phases = made.phases});
  made.slowest[0].runs.push_back({.detail = "earlier", .duration_ns = 90 * one_ms});
  made.trace = Trace{.paths = {{"write"}}};
  made.trace->incidents.push_back(
      {.duration_ns = 80 * one_ms,
       .budget_ns = one_ms,
       .computing_ns = 50 * one_ms,
       .blocked_ns = 30 * one_ms,
       .functions = made.phases[0].functions,
       .waits = {{"sleep", "", 1e6}, {"lock", "flush", 29e6, {{.name = "find", .blocked_ns = 29 * one_ms}}}}});
  const std::string tree = text_in(read_dump(dump_text(made)).snapshot, {});
  EXPECT_THAT(tree, ::testing::ContainsRegex("write +100 ms +60.0 ms +30.0 ms +10.0 ms +key +80% hash;\n"
                                             "write +90.0 ms +earlier\n"));
  EXPECT_THAT(tree, ::testing::ContainsRegex(
                        "write +80.0 ms +1.00 ms +50.0 ms +30.0 ms +0 ns +lock, held by flush, in find +80% hash;\n"));
}

TEST(ProfiledSnapshots, AddUpAndSubtract) {
  Snapshot sum = profiled(3);
  sum.wall_ns = 200 * one_ms;
  EXPECT_EQ(dump_text(merge({profiled(1), profiled(2)})), dump_text(sum));
  EXPECT_EQ(dump_text(profiled(3) - profiled(1)), dump_text(profiled(2)));
  EXPECT_TRUE((profiled(1) - profiled(1)).outside_functions.empty());
}

TEST(ProfiledSnapshots, KeepFunctionsOfOneNameInDifferentFilesApart) {
  Snapshot other = profiled(1);
  other.phases[0].functions[0].file = "/src/cache.cc";
  EXPECT_EQ(merge({profiled(1), other}).phases[0].functions.size(), 2U);
}

TEST(ProfiledSnapshots, AWindowNeverWaitsForLongerThanItsSelfTime) {
  Snapshot later = profiled(1);
  later.phases[0].self_ns += 5 * one_ms;
  later.phases[0].blocked_ns += 4 * one_ms;
  later.phases[0].preempted_ns += 20 * one_ms;
  const PhaseStats window = (later - profiled(1)).phases[0];
  EXPECT_EQ(window.blocked_ns, 4 * one_ms);
  EXPECT_EQ(window.preempted_ns, one_ms);
}

TEST(ProfiledSnapshots, TheTreeHasTheSplitAndTheTopFunctions) {
  const std::string tree = text_in(profiled(1), {});
  EXPECT_THAT(tree, HasSubstr("  self      cpu  blocked  preempted"));
  EXPECT_THAT(tree, HasSubstr("100 ms  60.0 ms  30.0 ms    10.0 ms"));
  EXPECT_THAT(tree, HasSubstr("50.0 ms                    write\n"
                              "40.0 ms    80%  hash.cc:3    hash;\n"
                              "10.0 ms    20%  db.cc:7      put\n"));
  EXPECT_THAT(tree, Not(HasSubstr("for only")));
}

TEST(ProfiledSnapshots, TheTreeSaysWhenOnlyPartOfTheTimeWasMeasured) {
  Snapshot snapshot = profiled(1);
  snapshot.cpu_profiled_ns /= 4;
  EXPECT_THAT(text_in(snapshot, {}), HasSubstr("was split for only 25% of this time"));
  snapshot.cpu_profiled_ns = 0;
  EXPECT_THAT(text_in(snapshot, {}), Not(HasSubstr("blocked")));
}

TEST(ProfiledSnapshots, FoldedStacksHaveFunctionsOnRequestAndAddUpToSelfTime) {
  Snapshot snapshot = profiled(1);
  EXPECT_EQ(text_in(snapshot, {Format::folded}), "write 100000000\n");
  EXPECT_EQ(text_in(snapshot, {.format = Format::folded, .functions = true}),
            "(outside every phase);main 10000000\nwrite;put 10000000\nwrite;put;hash_ 40000000\nwrite 50000000\n");
  snapshot.phases[0].self_ns = 25 * one_ms;
  EXPECT_EQ(text_in(snapshot, {.format = Format::folded, .functions = true}),
            "(outside every phase);main 10000000\nwrite;put 5000000\nwrite;put;hash_ 20000000\n");
}

}  // namespace
}  // namespace observatory
