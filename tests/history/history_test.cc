#include <gtest/gtest.h>
#include <observatory/report.h>

#include <atomic>
#include <limits>
#include <nlohmann/json.hpp>
#include <random>
#include <thread>

#include "history/history.h"

namespace observatory::server_detail {
namespace {

using nlohmann::json;

constexpr std::uint64_t second_ns = 1'000'000'000;
constexpr std::size_t roomy = std::size_t{16} << 20U;

// tests/web/model.test.mjs holds the page to the same ids.
const std::string id_of_path_a_b = "b3194a108338a321";
const std::string id_of_name_b = "460c82bf5fc2f550";
const std::string id_of_series_depth = "d226262357b16ccf";
const std::string id_of_metric_hits = "3ed0720c57668aef";

json dump_of(const Snapshot& snapshot) {
  Zone zone;
  return json::parse(report(snapshot, zone, Format::json));
}

json at(const History& history, std::string_view side, std::uint64_t ms) {
  const std::optional<Snapshot> then = history.at(ms, side == "after");
  return then ? dump_of(*then) : json();
}

json timeline_of(const History& history, std::uint64_t since_ms = 0) {
  return json::parse(history.timeline_json(since_ms));
}

json trends_of(const History& history, const std::vector<std::string>& ids, std::uint64_t since_ms = 0) {
  std::vector<std::uint64_t> numbers;
  numbers.reserve(ids.size());
  for (const std::string& id : ids) numbers.push_back(std::stoull(id, nullptr, 16));
  return json::parse(history.trends_json(numbers, since_ms));
}

PhaseStats phase(const std::string& name, double self_ns, std::vector<PhaseStats> children = {}) {
  PhaseStats made{.name = name, .calls = 1, .total_ns = self_ns, .self_ns = self_ns, .children = std::move(children)};
  for (const PhaseStats& child : made.children) made.total_ns += child.total_ns;
  return made;
}

Snapshot moment(std::uint64_t seconds, std::vector<PhaseStats> phases, std::vector<Metric> metrics = {}) {
  return {.process = {"host", 7, 5000},
          .clock = "manual",
          .taken_unix_ms = static_cast<std::int64_t>(5000 + seconds * 1000),
          .elapsed_ns = static_cast<double>(seconds * second_ns),
          .phases = std::move(phases),
          .metrics = std::move(metrics)};
}

Metric depth(double value) { return {.name = "depth", .type = MetricType::gauge, .series = {{.value = value}}}; }

/// A counter with the series numbered `first` to `first + count`, each at `value`.
Metric hits(std::uint64_t first, std::uint64_t count, std::uint64_t value) {
  Metric metric{.name = "hits"};
  for (auto i = first; i < first + count; ++i)
    metric.series.push_back({{{"id", std::to_string(i)}}, static_cast<double>(value), value});
  return metric;
}

/// Each of `paths` phases has 1,000 ns of self time in each second.
Snapshot busy(std::uint64_t seconds, int paths, std::vector<Metric> metrics = {}) {
  Snapshot made = moment(seconds, {}, std::move(metrics));
  for (int i = 0; i < paths; ++i) made.phases.push_back(phase("p" + std::to_string(i), seconds * 1000));
  return made;
}

TEST(History, KeepsTheProcessTimesFlagsAndSumsPastSixtyFourBits) {
  constexpr std::uint64_t step_ns = 4'000'000'000'000'000'000;
  const auto after = [](std::uint64_t seconds) {
    Snapshot one = moment(1, {phase("a", 0, {phase("b", step_ns)})});
    one.phases[0].incomplete = seconds > 2;
    one.phases[0].memory = MemoryStats{.allocated_bytes = 1, .freed_elsewhere = seconds > 3};
    one.outside_ns = step_ns;
    one.overhead_ns = 5;
    one.cpu_ns = 70;
    return merge(std::vector(seconds, one));
  };
  History history(roomy);
  for (std::uint64_t seconds = 2; seconds <= 6; ++seconds) history.add(after(seconds));
  for (std::uint64_t seconds = 2; seconds <= 6; ++seconds) {
    json kept = at(history, "before", seconds * 1000);
    json taken = dump_of(after(seconds));
    for (const char* key : {"phases", "outside_ns", "overhead_ns", "cpu_ns", "problems"}) {
      EXPECT_EQ(kept[key], taken[key]) << key << " after " << seconds;
    }
  }
  for (const std::string& id : {id_of_path_a_b, id_of_name_b}) {
    EXPECT_EQ(trends_of(history, {id})["values"][id], json({2 * step_ns, 3 * step_ns, 4 * step_ns, 2e19, 24e18}));
  }
  EXPECT_EQ(timeline_of(history)["steps"].back()["total_ns"], step_ns);
}

/// A program whose every kind of number moves at random, and whose paths and series come and go.
class RandomProgram {
 public:
  const Snapshot& next() {
    now_ = moment(++seconds_, std::move(now_.phases), {depth(static_cast<double>(any(1000)) / 8 - 50)});
    if (seconds_ % 16 == 1) now_.phases.push_back(phase("top" + std::to_string(seconds_), 0));
    for (PhaseStats& top : now_.phases) move(top, 1);
    now_.metrics.push_back(hits(seconds_ / 3, 4, random_()));
    now_.cpu_profiled_ns = now_.functions_profiled_ns = static_cast<double>(seconds_ * second_ns) / 2;
    add_sample(outside_, 3);
    now_.outside_functions = outside_;
    now_.waits_profiled_ns = now_.heap_profiled_ns = now_.elapsed_ns;
    observed_ += any(3);
    now_.metrics.push_back({"size", MetricType::histogram, "Of \"things\"", Unit::bytes});
    now_.metrics.back().series.push_back({.labels = {{"a", ""}, {"b", "é"}},
                                          .count = observed_ + seconds_,
                                          .sum = static_cast<double>(observed_) * 0.1,
                                          .buckets = {{1, observed_}, {infinity, seconds_}}});
    return now_;
  }

 private:
  static constexpr double infinity = std::numeric_limits<double>::infinity();

  std::uint64_t any(std::uint64_t below) { return random_() % below; }

  void move(PhaseStats& one, int level) {
    if (level < 3 && one.children.size() < 2 && any(8) == 0) {
      one.children.push_back(phase("p" + std::to_string(one.children.size()), 0));
      one.children.back().overflow = any(4) == 0;
    }
    if (any(3) != 0) call(one);
    one.total_ns = one.self_ns;
    for (PhaseStats& child : one.children) {
      move(child, level + 1);
      one.total_ns += child.total_ns;
    }
  }

  /// Functions differ in their name, their file or their line alone.
  void add_sample(std::vector<FunctionStats>& functions, int levels) {
    const std::size_t which = any(std::min<std::size_t>(functions.size() + 1, 4));
    if (which == functions.size())
      functions.push_back({which == 1 ? "g" : "f", which == 2 ? "" : "a.cc", which == 3 ? 9U : 0U});
    functions[which].cpu_ns += 10'000'000;
    if (levels > 1 && any(2) == 0) add_sample(functions[which].children, levels - 1);
  }

  /// Live bytes rise and fall.
  void wait_and_allocate(PhaseStats& one) {
    const std::size_t which = any(std::min<std::size_t>(one.waits.size() + 1, 2));
    if (which == one.waits.size()) one.waits.push_back({"lock", which == 0 ? "" : "a/b", 0, {{"f"}}});
    one.waits[which].blocked_ns = one.waits[which].functions[0].blocked_ns += 1 + any(50);
    const std::uint64_t live = any(64);
    one.heap = {one.calls * 64.0, 1.0 * live, 1.0 * live, {{.name = "g", .allocated_bytes = one.calls * 64}}};
    one.heap->functions[0].growth_bytes = static_cast<std::int64_t>(one.heap->functions[0].live_bytes = live);
  }

  void call(PhaseStats& one) {
    const std::uint64_t ns = (9 + any(8)) << (any(3) * 25);
    one.calls += 1;
    one.open = any(3);
    one.self_ns += any(second_ns) + 200;
    one.blocked_ns += any(100);
    one.preempted_ns += any(100);
    add_sample(one.functions, 2);
    wait_and_allocate(one);
    one.wait_ns += any(2);
    one.budget_ns = 8;
    one.over_budget_calls += any(2);
    one.memory = MemoryStats{.allocated_bytes = one.calls * 64.0};
    one.counters = {{"tokens", one.calls * 3.0}};
    DurationStats& duration = one.duration ? *one.duration : one.duration.emplace();
    duration.count += 1;
    duration.sum_ns += ns;
    duration.max_ns = std::max(ns, duration.max_ns.value_or(0));
    auto bucket = duration.buckets.begin();
    while (bucket != duration.buckets.end() && bucket->le_ns < ns) ++bucket;
    if (bucket == duration.buckets.end() || bucket->le_ns != ns) bucket = duration.buckets.insert(bucket, {ns, 0});
    bucket->count += 1;
  }

  std::mt19937_64 random_{5};
  std::uint64_t seconds_ = 0;
  std::uint64_t observed_ = 0;
  std::vector<FunctionStats> outside_;
  Snapshot now_;
};

TEST(History, GivesBackEachKeptSampleExactlyWhateverTheCap) {
  std::size_t cap = roomy;
  for (const bool capped : {false, true}) {
    History history(cap);
    RandomProgram program;
    std::map<std::uint64_t, Snapshot> given;
    for (std::uint64_t s = 1; s <= 90; ++s) history.add(given[s * 1000] = program.next());
    const json timeline = timeline_of(history);
    EXPECT_EQ(timeline["coarsest"] > 1, capped);
    EXPECT_LE(timeline["bytes"], cap);
    ASSERT_GT(timeline["steps"].size(), 12U);
    for (const json& step : timeline["steps"]) {
      ASSERT_EQ(at(history, "before", step["from_ms"]), dump_of(given.at(step["from_ms"])));
    }
    EXPECT_EQ(at(history, "after", 90'000), dump_of(given.at(90'000)));
    cap = timeline["bytes"].get<std::size_t>() * 4 / 5;
  }
}

TEST(History, TimelineHasSelfTimeByNameInEachStep) {
  History history(roomy);
  history.add(moment(1, {phase("a", 10)}));
  history.add(moment(2, {phase("a", 30, {phase("b\"\\\n", 50)}), phase("b\"\\\n", 7)}));
  history.add(moment(4, {phase("a", 35, {phase("b\"\\\n", 50)}), phase("b\"\\\n", 7)}));
  const json timeline = timeline_of(history);
  EXPECT_EQ(timeline["steps"], json::parse(R"([
      {"from_ms": 1000, "to_ms": 2000, "total_ns": 77, "self_ns": [["b\"\\\n", 57], ["a", 20]]},
      {"from_ms": 2000, "to_ms": 4000, "total_ns": 5, "self_ns": [["a", 5]]}])"));
  EXPECT_EQ(timeline["origin_unix_ms"], 5000);
  EXPECT_EQ(timeline["scope"], "all");
  EXPECT_EQ(timeline_of(history, 2000)["steps"], json::array({timeline["steps"][1]}));
}

TEST(History, TimelineLeavesOutAnIdlePhaseAndASampleKeepsIt) {
  History history(roomy);
  for (const std::uint64_t seconds : {1, 2}) {
    Snapshot made = moment(seconds, {phase("epoll", 90 * seconds), phase("work", 10 * seconds)});
    made.phases[0].idle = true;
    history.add(made);
  }
  EXPECT_EQ(timeline_of(history)["steps"],
            json::parse(R"([{"from_ms": 1000, "to_ms": 2000, "total_ns": 10, "self_ns": [["work", 10]]}])"));
  EXPECT_EQ(at(history, "before", 2000)["phases"][0]["idle"], true);
}

TEST(History, StepHasComputingTimeByNameWhileTheSplitIsMeasured) {
  const auto split = [](std::uint64_t seconds, std::uint64_t profiled_ns, std::uint64_t waited_ns) {
    Snapshot made = moment(seconds, {phase("a", seconds * 100, {phase("b", seconds * 30)}), phase("b", seconds * 20)});
    made.cpu_profiled_ns = profiled_ns;
    made.phases[0].blocked_ns = waited_ns;
    made.phases[1].preempted_ns = static_cast<double>(waited_ns) / 10;
    for (PhaseStats* one : {&made.phases[0], &made.phases[0].children[0], &made.phases[1]}) {
      one->computing_ns = one->self_ns - one->blocked_ns - one->preempted_ns;
    }
    return made;
  };
  History history(roomy);
  for (const Snapshot& next : {split(1, 0, 0), split(2, 0, 0), split(3, 1, 90), split(4, 2, 200), split(5, 2, 200)}) {
    history.add(next);
  }
  json timeline = timeline_of(history);
  json computing;
  for (json& step : timeline["steps"]) computing.push_back({step["total_computing_ns"], step["computing_ns"]});
  EXPECT_EQ(computing, json::parse(R"([[null, null], [51, [["b", 41], ["a", 10]]], [39, [["b", 39]]], [null, null]])"));
}

/// As busy(), with so many functions in its first phase, whose order changes each second.
Snapshot sampled(std::uint64_t seconds, std::uint32_t functions) {
  Snapshot made = busy(seconds, 2);
  made.functions_profiled_ns = made.elapsed_ns;
  for (std::uint32_t i = 0; i < functions; ++i) {
    const auto line = static_cast<std::uint32_t>((i + seconds) % functions);
    made.phases[0].functions.push_back({"f", "a.cc", line, seconds * (line + 1)});
  }
  return made;
}

TEST(History, FunctionsAreFoundAgainInAnyOrder) {
  History history(roomy);
  for (std::uint64_t s = 3; s <= 5; ++s) history.add(sampled(s, 3));
  const json functions = at(history, "before", 4000)["phases"][0]["functions"];
  ASSERT_EQ(functions.size(), 3U);
  for (std::size_t line = 0; line < 3; ++line) EXPECT_EQ(functions[line]["cpu_ns"], 4 * (line + 1));
}

TEST(History, StepListsSixteenNamesAndTheTotalOfAll) {
  History history(roomy);
  history.add(busy(1, 40));
  history.add(busy(2, 40));
  const json step = timeline_of(history)["steps"][0];
  EXPECT_EQ(step["self_ns"].size(), 16U);
  EXPECT_EQ(step["total_ns"], 40'000);
}

TEST(History, TimeBetweenSamplesGivesTheOneOnThatSideOrTheNearest) {
  History history(roomy);
  EXPECT_EQ(at(history, "before", 5)["elapsed_ns"], 0);
  for (std::uint64_t s = 1; s <= 3; ++s) history.add(busy(s, 1));
  EXPECT_EQ(at(history, "before", 2999)["elapsed_ns"], 2 * second_ns);
  EXPECT_EQ(at(history, "after", 1001)["elapsed_ns"], 2 * second_ns);
  EXPECT_EQ(at(history, "after", 2000)["elapsed_ns"], 2 * second_ns);
  EXPECT_EQ(at(history, "before", 0)["elapsed_ns"], second_ns);
  EXPECT_EQ(at(history, "after", 99'000)["elapsed_ns"], 3 * second_ns);
}

TEST(History, TrendsFollowPathsNamesSeriesAndSums) {
  History history(roomy);
  history.add(moment(1, {}));
  history.add(moment(2, {phase("a", 1, {phase("b", 20)}), phase("b", 3)}, {depth(-1.5), hits(0, 3, 10)}));
  history.add(moment(3, {phase("a", 1, {phase("b", 25)}), phase("b", 4)},
                     {depth(std::numeric_limits<double>::quiet_NaN()), hits(0, 3, 11)}));
  const std::vector<std::string> ids{id_of_path_a_b, id_of_name_b, id_of_series_depth, id_of_metric_hits, "abc"};
  const json trends = trends_of(history, ids);
  EXPECT_EQ(trends["times_ms"], json({1000, 2000, 3000}));
  EXPECT_EQ(trends["values"], json({{id_of_path_a_b, {0, 20, 25}},
                                    {id_of_name_b, {0, 23, 29}},
                                    {id_of_series_depth, {nullptr, -1.5, nullptr}},
                                    {id_of_metric_hits, {0, 30, 33}}}));
  EXPECT_EQ(trends_of(history, ids, 2500)["times_ms"], json({2000, 3000}));
}

TEST(History, CounterFromAHostsRegistryKeepsItsFraction) {
  History history(roomy);
  Metric spent = hits(0, 2, 1);
  history.add(moment(1, {}, {spent}));
  spent.series[0].value = spent.series[1].value = 1.75;
  history.add(moment(2, {}, {spent}));
  history.add(moment(3, {}, {hits(0, 2, 2)}));
  EXPECT_EQ(at(history, "before", 2000)["metrics"][0]["series"][1]["value"], 1.75);
  EXPECT_EQ(trends_of(history, {id_of_metric_hits})["values"][id_of_metric_hits], json({2, 3.5, 4}));
}

TEST(History, AFamilysTrendKeepsWhatItsRemovedSeriesCounted) {
  History history(roomy);
  history.add(moment(1, {}, {hits(0, 2, 10)}));
  history.add(moment(2, {}, {hits(1, 1, 11)}));
  Metric made_again = hits(1, 1, 20);
  made_again.series[0].id = 9;
  history.add(moment(3, {}, {made_again}));
  history.add(moment(4, {}, {hits(0, 0, 0)}));
  EXPECT_EQ(trends_of(history, {id_of_metric_hits})["values"][id_of_metric_hits], json({20, 21, 41, 41}));
}

TEST(History, DurationsAreThoseOfTheCallsThatFinishedInEachStep) {
  History history(roomy);
  const std::vector<std::vector<DurationBucket>> samples{
      {{16, 5}}, {{9, 1}, {16, 7}}, {{9, 1}, {16, 7}}, {{9, 4}, {16, 7}}};
  std::uint64_t seconds = 0;
  for (const std::vector<DurationBucket>& buckets : samples) {
    Snapshot next = moment(++seconds, {phase("a", 1, {phase("b", 1)})});
    next.phases[0].duration = next.phases[0].children[0].duration = DurationStats{.count = 1, .buckets = buckets};
    history.add(next);
  }
  const std::vector<std::uint64_t> ids{std::stoull(id_of_path_a_b, nullptr, 16), 1};
  const json steps = json::parse(R"([{"from_ms": 1000, "to_ms": 2000, "buckets": [[9, 1], [16, 2]]},
                                     {"from_ms": 3000, "to_ms": 4000, "buckets": [[9, 3]]}])");
  EXPECT_EQ(json::parse(history.durations_json(ids, 0))["steps"], steps);
  EXPECT_EQ(json::parse(history.durations_json(ids, 2000))["steps"], json::array({steps[1]}));
}

TEST(History, ClockThatStandsStillAddsToTheLastStep) {
  History history(roomy);
  history.add(moment(1, {}));
  history.add(moment(2, {}, {hits(0, 1, 5)}));
  history.add(moment(2, {}, {hits(0, 1, 8)}));
  history.add(moment(3, {}, {hits(0, 1, 9)}));
  EXPECT_EQ(trends_of(history, {id_of_metric_hits})["values"][id_of_metric_hits], json({0, 8, 9}));
  EXPECT_EQ(timeline_of(history)["coarsest"], 1);
}

TEST(History, KeepsTenMinutesInFlatMemoryWhileSeriesComeAndGo) {
  History history(roomy);
  std::size_t settled = 0;
  for (std::uint64_t s = 1; s <= 1400; ++s) {
    history.add(busy(s, 1, {hits(s * 2, 2, s)}));
    if (s == 700) settled = timeline_of(history, 700000)["bytes"];
  }
  const json timeline = timeline_of(history);
  EXPECT_EQ(timeline["steps"].size(), 600U);
  EXPECT_EQ(timeline["first_ms"], 800'000);
  EXPECT_EQ(timeline["shortened"], false);
  EXPECT_LE(timeline["bytes"], settled + settled / 100);
  EXPECT_EQ(at(history, "before", 900'000), dump_of(busy(900, 1, {hits(1800, 2, 900)})));
}

TEST(History, PastTheCapItGetsCoarserThenShorter) {
  History twenty_steps(roomy);
  for (std::uint64_t s = 1; s <= 21; ++s) twenty_steps.add(busy(s, 20));
  const std::size_t cap = timeline_of(twenty_steps)["bytes"];
  History history(cap);
  bool was_only_coarser = false;
  json timeline;
  for (std::uint64_t s = 1; s <= 500; ++s) {
    history.add(busy(s, 20));
    timeline = timeline_of(history, 999000);
    ASSERT_LE(timeline["bytes"], cap);
    ASSERT_EQ(timeline["shortened"], timeline["first_ms"] > 1000);
    was_only_coarser |= timeline["coarsest"] > 1 && timeline["shortened"] == false;
  }
  EXPECT_TRUE(was_only_coarser);
  EXPECT_EQ(timeline["shortened"], true);
  EXPECT_LE(timeline["coarsest"], 30);
  EXPECT_EQ(timeline_of(history, 490000)["steps"].size(), 10U);
}

TEST(History, RemovedSeriesGoWithTheOldestSteps) {
  History history(100'000);
  for (std::uint64_t s = 1; s <= 100; ++s) history.add(busy(s, 1, {hits(s * 20, 20, s)}));
  const json timeline = timeline_of(history);
  EXPECT_EQ(timeline["scope"], "all");
  EXPECT_EQ(timeline["shortened"], true);
  EXPECT_EQ(at(history, "before", 95'000), dump_of(busy(95, 1, {hits(1900, 20, 95)})));
}

TEST(History, ASampleLargerThanTheCapLeavesNothingUntilOneFits) {
  for (const Snapshot& large : {busy(2, 1000), busy(2, 2, {hits(0, 1000, 2)}), sampled(2, 2000)}) {
    History history(50'000);
    history.add(busy(1, 2));
    history.add(large);
    EXPECT_EQ(timeline_of(history)["scope"], "none");
    EXPECT_EQ(timeline_of(history)["bytes"], 0);
    EXPECT_EQ(at(history, "before", 1000), json());
    EXPECT_EQ(trends_of(history, {id_of_name_b})["values"], json::object());
    history.add(busy(3, 2));
    EXPECT_EQ(timeline_of(history)["scope"], "all");
    EXPECT_EQ(at(history, "before", 1000), dump_of(busy(3, 2)));
  }
}

TEST(History, ReaderSeesWholeSamplesWhileAnotherThreadAdds) {
  History history(30'000);
  history.add(busy(1, 20));
  std::atomic<bool> done = false;
  std::thread adder([&] {
    for (std::uint64_t s = 2; s <= 200; ++s) history.add(busy(s, 20));
    done = true;
  });
  do {
    const json then = at(history, "before", 100'000);
    EXPECT_EQ(then, dump_of(busy(then["elapsed_ns"].get<std::uint64_t>() / second_ns, 20)));
  } while (!done);
  adder.join();
}

}  // namespace
}  // namespace observatory::server_detail
