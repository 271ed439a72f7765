// A trace in dumps, filters, windows, merges and Trace Event JSON. tests/trace loads the last in real viewers.
#include <nlohmann/json.hpp>

#include "dumps.h"

namespace observatory {
namespace {

/// Thread 41 stalls in a write, and hands a sync to thread 42.
Snapshot traced_snapshot() {
  Trace trace{.end_ns = 900'000,
              .paths = {{"serve"}, {"write", 0}, {"lock", 1}, {"read", 0}, {"sync"}},
              .coverage = {{50'000, 70'000}, {1'000'000, 0}},
              .incidents = {{1, 41, 100'000, 300'000, 200'000, "key 7", 50'000, 50'000}}};
  trace.lanes = {{41,
                  "main",
                  {{0, true, 0, 900'000},
                   {1, false, 100'000, 300'000, "key 7"},
                   {2, false, 150'000, 250'000},
                   {3, false, 500'000, 60'000}}},
                 {42, "flusher", {{4, false, 120'000, 280'000, "", TraceLink{41, 110'000}}}}};
  return {.process = {"db", 41, 1000},
          .elapsed_ns = 900'000,
          .slowest = {{"write", {{.duration_ns = 300'000, .start_ns = 100'000, .omitted_calls = 3}}}},
          .trace = std::move(trace)};
}

const Trace& trace_in(const Snapshot& snapshot) {
  if (!snapshot.trace) throw std::logic_error("The snapshot has no trace.");
  return *snapshot.trace;
}

/// "main serve/write 100" for each call, with its start in microseconds.
std::vector<std::string> call_lines(const Snapshot& snapshot) {
  const Trace& trace = trace_in(snapshot);
  std::vector<std::string> lines;
  for (const TraceLane& lane : trace.lanes) {
    for (const TraceCall& call : lane.calls) {
      std::string path = trace.paths.at(call.path).name;
      for (auto above = trace.paths[call.path].parent; above; above = trace.paths[*above].parent) {
        path.insert(0, trace.paths.at(*above).name + '/');
      }
      lines.push_back(lane.name + ' ' + path + ' ' + std::to_string(call.start_ns / 1000));
    }
  }
  return lines;
}

std::string trace_error_after(std::string_view old, std::string_view fresh) {
  std::string dump = dump_of(traced_snapshot());
  return read_dump(dump.replace(dump.find(old), old.size(), fresh)).error;
}

TEST(TraceDump, MirrorsTheFieldsAndLeavesOutWhatIsNotSet) {
  const std::string dump = dump_of(traced_snapshot());
  EXPECT_THAT(dump, HasSubstr(R"("start_ns":100000,"omitted_calls":3,)"));
  EXPECT_EQ(dump.substr(dump.find(R"("trace":)")),
            R"("trace":{"start_ns":0,"end_ns":900000,"paths":[{"name":"serve"},{"name":"write","parent":0},)"
            R"({"name":"lock","parent":1},{"name":"read","parent":0},{"name":"sync"}],)"
            R"("lanes":[{"thread":41,"name":"main","calls":[{"path":0,"start_ns":0,"duration_ns":900000,"open":true},)"
            R"({"path":1,"start_ns":100000,"duration_ns":300000,"detail":"key 7"},)"
            R"({"path":2,"start_ns":150000,"duration_ns":250000},{"path":3,"start_ns":500000,"duration_ns":60000}]},)"
            R"({"thread":42,"name":"flusher","calls":[{"path":4,"start_ns":120000,"duration_ns":280000,)"
            R"("from":{"thread":41,"at_ns":110000}}]}],)"
            R"("coverage":[{"min_duration_ns":50000,"since_ns":70000},{"min_duration_ns":1000000,"since_ns":0}],)"
            R"("incidents":[{"path":1,"thread":41,"start_ns":100000,"duration_ns":300000,"budget_ns":200000,)"
            R"("detail":"key 7","since_ns":50000,"min_duration_ns":50000}]}})"
            "\n");
}

TEST(TraceDump, ReadsBackToTheSameBytes) {
  const Snapshot off{.slowest = {{"run", {{.start_ns = 0}}}}, .trace = Trace{.off_reason = "It is off."}};
  for (const Snapshot& snapshot : {traced_snapshot(), off, merge({traced_snapshot(), traced_snapshot(), off})}) {
    EXPECT_EQ(dump_of(snapshot_in(dump_of(snapshot))), dump_of(snapshot));
  }
  EXPECT_THAT(dump_of(off), ::testing::AllOf(HasSubstr(R"("start_ns":0,"thread")"), HasSubstr("It is off.")));
  EXPECT_FALSE(snapshot_in(dump_of({})).trace);
}

TEST(TraceDump, WithABadIndexOrOrderIsRefusedWithThePlace) {
  EXPECT_EQ(trace_error_after(R"("parent":1)", R"("parent":2)"),
            "In the dump, .trace.paths[2].parent must be the index of an earlier path in .trace.paths, so below 2.");
  EXPECT_EQ(trace_error_after(R"("path":4)", R"("path":4294967296)"),
            "In the dump, .trace.lanes[1].calls[0].path must be the index of a path in .trace.paths, so below 5.");
  EXPECT_THAT(trace_error_after(R"("path":1,"thread")", R"("path":5,"thread")"), HasSubstr(".incidents[0].path must"));
  EXPECT_THAT(trace_error_after(R"("start_ns":500000)", R"("start_ns":5)"), HasSubstr(".calls[3] starts before"));
}

TEST(TraceFilter, KeepsMatchingPathsWithTheirAncestorsAndDescendants) {
  const Snapshot writes = filtered(traced_snapshot(), "wri");
  EXPECT_THAT(call_lines(writes), ElementsAre("main serve 0", "main serve/write 100", "main serve/write/lock 150"));
  EXPECT_EQ(trace_in(writes).lanes.size(), 1U);
  EXPECT_EQ(trace_in(writes).incidents.size(), 1U);
  const Snapshot others = filtered(traced_snapshot(), "*c");
  EXPECT_THAT(call_lines(others), ElementsAre("flusher sync 120"));
  EXPECT_EQ(trace_in(others).paths.size(), 1U);
  EXPECT_THAT(trace_in(others).incidents, IsEmpty());
  EXPECT_THAT(call_lines(filtered(traced_snapshot(), "read")), ElementsAre("main serve 0", "main serve/read 500"));
}

TEST(TraceWindow, HasWhatOverlapsIt) {
  const Snapshot during = traced_snapshot() - Snapshot{.elapsed_ns = 399'999};
  EXPECT_EQ(call_lines(during), call_lines(traced_snapshot()));
  EXPECT_EQ(trace_in(during).incidents.size(), 1U);
  const Snapshot after = traced_snapshot() - Snapshot{.elapsed_ns = 400'000};
  EXPECT_THAT(call_lines(after), ElementsAre("main serve 0", "main serve/read 500"));
  EXPECT_THAT(trace_in(after).incidents, IsEmpty());
  EXPECT_EQ(trace_in(after).start_ns, 400'000U);
  EXPECT_THAT(call_lines(traced_snapshot() - traced_snapshot()), ElementsAre("main serve 0"));
  EXPECT_FALSE((Snapshot{} - traced_snapshot()).trace);
}

TEST(TraceWindow, IsTheSameAfterAReset) {
  Snapshot later = traced_snapshot();
  later.since_start = std::make_shared<Snapshot>(Snapshot{.elapsed_ns = 900'000});
  const Snapshot taken{.elapsed_ns = 1, .since_start = std::make_shared<Snapshot>(Snapshot{.elapsed_ns = 400'000})};
  const Snapshot saved{.elapsed_ns = 1, .trace = Trace{.end_ns = 400'000}};
  for (const Snapshot& earlier : {taken, saved}) {
    EXPECT_THAT(call_lines(later - earlier), ElementsAre("main serve 0", "main serve/read 500"));
  }
}

TEST(TraceMerge, PutsEveryProcessOnTheTimelineOfTheFirstToStart) {
  Snapshot late = filtered(traced_snapshot(), "sync");
  late.process = {"db", 77, 1002, "", "replica"};
  Snapshot later = traced_snapshot();
  later.process = {"db", 88, 1005};
  const Snapshot merged = merge({late, {.process = {"idle", 9, 1000}}, later});
  EXPECT_THAT(call_lines(merged),
              ElementsAre("flusher sync 2120", "main serve 5000", "main serve/write 5100", "main serve/write/lock 5150",
                          "main serve/read 5500", "flusher sync 5120"));
  EXPECT_EQ(trace_in(merged).paths.size(), 5U);
  const std::string dump = dump_of(merged);
  for (const char* part :
       {R"("trace":{"start_ns":2000000,"end_ns":5900000,)", R"("pid":77,"process":"replica")",
        R"("pid":88,"process":"db")", R"("from":{"thread":41,"at_ns":2110000})",
        R"("start_ns":5100000,"omitted_calls":3)",
        R"({"min_duration_ns":50000,"since_ns":5070000},{"min_duration_ns":1000000,"since_ns":0})",
        R"([{"path":2,"thread":41,"start_ns":5100000,)", R"("since_ns":5050000,"min_duration_ns":50000,"pid":88})"}) {
    EXPECT_THAT(dump, HasSubstr(part));
  }
  EXPECT_FALSE(merge({{}, {}}).trace);
}

TEST(TraceMerge, KeepsProcessesWithOnePidApartAlsoInSteps) {
  std::vector<Snapshot> all(3, traced_snapshot());
  all[0].process = {"db", 1, 1003, "a"};
  all[1].process = {"db", 1, 1007, "a"};
  all[2].process = {"db", 1, 1000, "b"};
  const Snapshot merged = merge(all);
  std::vector<std::string> owners;
  for (const TraceLane& lane : trace_in(merged).lanes) owners.push_back(lane.process + ' ' + std::to_string(lane.pid));
  for (const Incident& incident : trace_in(merged).incidents) owners.push_back(std::to_string(incident.pid));
  EXPECT_THAT(owners, ElementsAre("a/db 1", "a/db 1", "a/db 5000000", "a/db 5000000", "b/db 5000001", "b/db 5000001",
                                  "5000000", "1", "5000001"));
  EXPECT_EQ(dump_of(merge({snapshot_in(dump_of(merge({all[0], all[1]}))), all[2]})), dump_of(merged));
}

TEST(TraceEvents, HaveNamesSlicesFlowsIncidentsAndCoverage) {
  const std::string text = text_of(traced_snapshot(), {Format::trace});
  EXPECT_TRUE(nlohmann::json::accept(text));
  for (const char* part :
       {R"({"traceEvents":[{"name":"process_name","cat":"__metadata","ph":"M","ts":0,"pid":41,"args":{"name":"db"}})",
        R"("pid":41,"tid":42,"args":{"name":"flusher"}})",
        R"({"name":"serve","cat":"phase,open","ph":"X","pid":41,"tid":41,"ts":0,"dur":900})",
        R"({"name":"write","cat":"phase","ph":"X","pid":41,"tid":41,"ts":100,"dur":300,"args":{"detail":"key 7"}})",
        R"({"name":"lock","cat":"phase","ph":"X","pid":41,"tid":41,"ts":150,"dur":250})",
        R"("ph":"s","pid":41,"tid":41,"ts":110,"id":1})", R"("ph":"f","pid":41,"tid":42,"ts":120,"id":1,"bp":"e"})",
        R"({"name":"over budget: write","cat":"incident","ph":"I","pid":41,"tid":41,"ts":300,"args":{)",
        R"("coverage":[{"min_duration_ns":50000,"since_ns":70000},)"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
  EXPECT_THAT(text_of(traced_snapshot(), {Format::trace, "sync"}), ::testing::Not(HasSubstr("handoff")));
}

TEST(TraceEvents, KeepNanosecondsButPartEndsThatCoincide) {
  const std::vector<TraceCall> calls{
      {0, false, 1001, 9000}, {0, false, 2020, 1300}, {0, false, 3320, 6681}, {0, false, 12'000, 0}};
  const std::string text = text_of({.trace = Trace{.paths = {{"a"}}, .lanes = {{1, "", calls}}}}, {Format::trace});
  for (const char* part : {R"("ts":1.001,"dur":9})", R"("ts":2.020,"dur":1.299})", R"("ts":3.320,"dur":6.680})",
                           R"("ph":"I","pid":0,"tid":1,"ts":12})"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
}

TEST(TraceEvents, SayWhyThereAreNone) {
  EXPECT_THAT(text_of({}, {Format::trace}), HasSubstr(R"("off_reason":"This snapshot has no trace.)"));
  EXPECT_THAT(text_of({.trace = Trace{.off_reason = "Off."}}, {Format::trace}), HasSubstr(R"("off_reason":"Off.")"));
}

}  // namespace
}  // namespace observatory
