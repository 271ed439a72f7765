// Adding up many dumps, and programs that run.
#include <gtest/gtest.h>
#include <observatory/report.h>

#include "base/duration_text.h"
#include "input/running_sum.h"
#include "output/process_list.h"
#include "routes/withheld_text.h"
#include "view/program_total.h"
#include "view/wall_times.h"

namespace observatory::cli {
namespace {

Snapshot process_numbered(int pid) {
  const auto ns = static_cast<double>(pid);
  Snapshot made{.process = {"tool", pid}, .clock = "tsc", .elapsed_ns = ns};
  made.phases.push_back(
      {.name = "phase " + std::to_string(pid % 7), .calls = 1, .open = 1, .total_ns = ns, .self_ns = ns});
  made.metrics.push_back({.name = "files", .series = {{.value = 2, .count = 2}}});
  made.metrics.push_back({.name = "heap", .type = MetricType::gauge, .series = {{.value = static_cast<double>(pid)}}});
  made.threads.push_back({static_cast<std::uint64_t>(pid), "main"});
  return made;
}

std::string dump_of(const Snapshot& snapshot) {
  Zone zone;
  return std::string(report(snapshot, zone, Format::json));
}

TEST(WithheldText, LeavesOfWaitsTheirKindsAndTheHoldersOfMutexes) {
  Snapshot made = process_numbered(1);
  made.outside_waits = made.phases[0].waits = {
      {"read", "/secret", 1}, {"read", "tcp secret", 2}, {"lock", "/secret", 4}, {"lock", "flush/sync", 8}};
  made.threads[0].wait = ThreadWait{made.outside_waits[0]};
  made.trace = Trace{.paths = {{"get"}}, .incidents = {{.waits = made.outside_waits}}};
  server_detail::withhold_text(made, false);
  EXPECT_EQ(dump_of(made).find("secret"), std::string::npos);
  ASSERT_EQ(made.phases[0].waits.size(), 3U);
  EXPECT_EQ(made.phases[0].waits[0].blocked_ns, 3);
  EXPECT_EQ(made.phases[0].waits[2].on, "flush/sync");
}

TEST(RunningSum, GivesWhatOneMergeOfAllDoes) {
  std::vector<Snapshot> all;
  RunningSum sum;
  for (int pid = 1; pid <= 900; ++pid) sum.add(all.emplace_back(process_numbered(pid)));
  EXPECT_EQ(dump_of(std::move(sum).take()), dump_of(merge(all)));
}

TEST(RunningSum, BoundsWhatEachProcessAddsAndSaysSo) {
  RunningSum sum;
  for (int pid = 1; pid <= 2500; ++pid) sum.add(process_numbered(pid));
  const Snapshot total = std::move(sum).take();
  EXPECT_EQ(total.metrics[0].series[0].count, 5000U);
  EXPECT_EQ(total.threads.size(), 1000U);
  ASSERT_EQ(total.metrics[1].series.size(), 1000U);
  EXPECT_EQ(total.metrics[1].series[0].value, 2500);
  ASSERT_EQ(total.problems.size(), 1U);
  EXPECT_EQ(total.problems[0].count, 3000U);
}

/// A call of `pid` milliseconds, with a child as long as itself and a short one.
Snapshot traced_process(int pid) {
  const std::uint64_t ns = static_cast<std::uint64_t>(pid) * 1'000'000;
  Snapshot made = process_numbered(pid);
  made.trace = Trace{.end_ns = ns,
                     .paths = {{"outer"}, {"inner", 0}, {"short", 1}},
                     .lanes = {{.calls = {{0, false, 0, ns}, {1, false, 0, ns}, {2, false, 0, 60'000}}}},
                     .coverage = {{50'000}, {1'000'000'000}},
                     .incidents = {{.duration_ns = ns}}};
  return made;
}

TEST(RunningSum, KeepsTheLongestCallsOfTheTracesAndSaysSo) {
  RunningSum sum(false, {.list = 10, .trace_calls = 5});
  for (int pid = 900; pid >= 1; --pid) sum.add(traced_process(pid));
  const Snapshot total = std::move(sum).take();
  const Trace trace = total.trace.value_or(Trace{});
  std::string kept;
  for (const TraceLane& lane : trace.lanes) {
    for (const TraceCall& call : lane.calls) kept += std::to_string(lane.pid) + ':' + trace.paths[call.path].name + ' ';
  }
  EXPECT_EQ(kept, "900:outer 900:inner 899:outer 899:inner 898:outer ");
  EXPECT_EQ(trace.incidents.size(), 10U);
  EXPECT_EQ(trace.coverage.at(0).since_ns, trace.end_ns);
  EXPECT_EQ(trace.coverage.at(1).since_ns, 0U);
  EXPECT_EQ(total.problems.at(1).count, 2695U);
  EXPECT_EQ(total.problems.at(1).message,
            "The trace has only the 5 longest calls, and lacks some of up to 898 ms. Every sum is whole.");
}

TEST(RunningSum, CutsNoSingleTrace) {
  RunningSum sum(false, {.list = 0, .trace_calls = 1});
  sum.add(traced_process(1));
  EXPECT_EQ(dump_of(std::move(sum).take()), dump_of(traced_process(1)));
}

/// A function that all have, which calls one that only this process has.
Snapshot sampled_process(int pid) {
  const auto ns = static_cast<std::uint64_t>(pid);
  Snapshot made = process_numbered(1);
  made.threads.clear();
  made.metrics.clear();
  made.phases[0].functions = {{"run", "", 0, ns, {{"own " + std::to_string(pid), "", 0, ns}}}};
  return made;
}

TEST(RunningSum, KeepsTheCostliestFunctionsAndAllTheirTimeAndSaysSo) {
  RunningSum sum(false, {.functions = 3});
  for (int pid = 1; pid <= 2000; ++pid) sum.add(sampled_process(pid));
  const Snapshot total = std::move(sum).take();
  const FunctionStats& run = total.phases.at(0).functions.at(0);
  EXPECT_EQ(run.cpu_ns, 2'001'000U);
  std::string kept;
  for (const FunctionStats& function : run.children)
    kept += function.name + '=' + std::to_string(function.cpu_ns) + ' ';
  EXPECT_EQ(kept, "own 1999=1999 own 2000=2000 (overflow)=1997001 ");
  EXPECT_EQ(total.problems.at(0).kind, "merge_function_limit");
  EXPECT_EQ(total.problems.at(0).count, 1998U);
}

TEST(RunningSum, CutsNoSingleDumpsFunctions) {
  RunningSum sum(false, {.functions = 1});
  sum.add(sampled_process(1));
  EXPECT_EQ(dump_of(std::move(sum).take()), dump_of(sampled_process(1)));
}

TEST(WallTimes, ProfiledTimeGrowsByItsShareOfEachStep) {
  WallTimes times;
  const auto profiled_after = [&](std::uint64_t wall_ns, double summed_ns, double profiled_ns) {
    Snapshot sum{.elapsed_ns = summed_ns, .cpu_profiled_ns = profiled_ns};
    times.apply(sum, wall_ns);
    EXPECT_EQ(sum.elapsed_ns, wall_ns);
    EXPECT_EQ(sum.functions_profiled_ns, 0U);
    return sum.cpu_profiled_ns;
  };
  EXPECT_EQ(profiled_after(100, 400, 200), 50U);
  EXPECT_EQ(profiled_after(110, 440, 240), 60U);
  EXPECT_EQ(profiled_after(120, 440, 240), 70U);
  EXPECT_EQ(profiled_after(130, 480, 240), 70U);
}

Snapshot merged(const ProgramTotal& total) {
  std::vector<Snapshot> parts;
  total.append_to(parts);
  return merge(parts);
}

TEST(ProgramTotal, KeepsASeriesThatIsRemovedOrStartsAgain) {
  ProgramTotal total;
  const auto count_after = [&](std::vector<Series> series) {
    Snapshot now = process_numbered(1);
    now.metrics[0].series = std::move(series);
    total.update(now);
    return merged(total).metrics[0].series.at(0).count;
  };
  EXPECT_EQ(count_after({{.value = 5, .count = 5}}), 5U);
  EXPECT_EQ(count_after({}), 5U);
  EXPECT_EQ(count_after({{.value = 6, .count = 6}}), 6U);
  EXPECT_EQ(count_after({{.value = 1, .count = 1}}), 7U);
}

TEST(ProgramTotal, AnEndedProcessLeavesItsSumsButNoLevels) {
  ProgramTotal total;
  total.update(process_numbered(1));
  total.update(process_numbered(8));
  total.keep_running({{process_key(process_numbered(8).process), true}});
  const Snapshot sum = merged(total);
  EXPECT_EQ(sum.phases.at(0).self_ns, 9U);
  EXPECT_EQ(sum.phases[0].open, 1U);
  EXPECT_EQ(sum.threads.size(), 1U);
  EXPECT_EQ(sum.find_metric("heap")->series.size(), 1U);
}

TEST(ProgramTotal, CountsEachProcessOnceHoweverManyHaveComeAndGone) {
  ProgramTotal total;
  for (int number = 1; number <= 40; ++number) {
    for (const int answering : {number, 40, number}) {
      total.update(process_numbered(answering));
      total.keep_running({{process_key(process_numbered(answering).process), true}});
    }
  }
  EXPECT_EQ(merged(total).elapsed_ns, 40 * 41 / 2);
}

TEST(ProgramTotal, KeepsApartWhatAProgramDidWhileItCouldNotBeAsked) {
  ProgramTotal total;
  const auto update = [&](double seconds, bool was_unreachable) {
    Snapshot now = process_numbered(1);
    now.elapsed_ns = now.phases[0].self_ns = now.phases[0].total_ns = seconds * 1e9;
    return total.update(now, was_unreachable);
  };
  EXPECT_EQ(update(60, true), 60e9);
  EXPECT_EQ(update(70, false), 0);
  EXPECT_EQ(update(71, true), 0);
  EXPECT_EQ(update(100, true), 29e9);
  EXPECT_EQ(merged(total).phases.at(0).self_ns, 100e9);
  EXPECT_EQ(total.unwatched()->phases.at(0).self_ns, 89e9);
}

TEST(ProcessList, KeepsTheLongestAndCountsAll) {
  ProcessList processes;
  for (int number = 1; number <= 300; ++number) processes.add(process_numbered(number));
  detail::ZoneText text;
  detail::JsonWriter json(text);
  processes.write(json);
  Zone zone;
  const std::string_view written = text.give_to(zone);
  EXPECT_TRUE(written.starts_with(R"({"count":300,"total_ns":45150,"longest":[)")) << written;
  EXPECT_LT(written.find(R"("pid":300,)"), written.find(R"("pid":101,)"));
  EXPECT_NE(written.find(R"("pid":101,)"), std::string_view::npos);
  EXPECT_EQ(written.find(R"("pid":100,)"), std::string_view::npos);
}

TEST(Durations, AreReadAsPrometheusAndSleepSpellThem) {
  for (const auto& [text, ms] :
       {std::pair{"500ms", 500}, {"2.5s", 2500}, {"1h30m", 5'400'000}, {"7d", 604'800'000}, {".5", 500}}) {
    EXPECT_EQ(detail::parse_duration(text), std::chrono::milliseconds(ms)) << text;
  }
  for (const char* text : {"", "s", ".", "1 s", "1h30", "-1s", "1,5s", "1e3", "99999999w"}) {
    EXPECT_FALSE(detail::parse_duration(text)) << text;
  }
}

}  // namespace
}  // namespace observatory::cli
