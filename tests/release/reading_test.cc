// The names, types and order of the released structs' fields.
#include <tuple>

#include "release.h"

namespace release {
namespace {

using std::int64_t, std::uint64_t, std::string, std::vector, std::optional;

/// Fields that were filled by position have the released names, types and order.
template <class... Field>
void expect_fields(const std::tuple<const Field&...>& fields, const std::type_identity_t<Field>&... values) {
  EXPECT_EQ(fields, std::tie(values...));
}

TEST(ReleasedFields, OfPhases) {
  const obs::DurationStats d{1, 2, 3, 4, 5, 6, {{7, 8}}};
  expect_fields<uint64_t, double, optional<uint64_t>, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t>(
      std::tie(d.count, d.sum_ns, d.max_ns, d.p50_ns, d.p90_ns, d.p99_ns, d.buckets[0].le_ns, d.buckets[0].count), 1, 2,
      3, 4, 5, 6, 7, 8);
  const obs::MemoryStats m{1, 2, 3, "a"};
  expect_fields<double, optional<uint64_t>, optional<uint64_t>, string>(
      std::tie(m.allocated_bytes, m.peak_bytes, m.absolute_peak_bytes, m.peak_detail), 1, 2, 3, "a");
  const obs::PhaseStats p{"a", 1, 2, 3, 4, 5, 6, 7, true, d, m, {obs::PhaseCounter{"b", 8}}, {{"c"}}, 9};
  expect_fields<string, uint64_t, uint64_t, double, double, double, uint64_t, uint64_t, bool>(
      std::tie(p.name, p.calls, p.open, p.total_ns, p.self_ns, p.wait_ns, p.budget_ns, p.over_budget_calls, p.overflow),
      "a", 1, 2, 3, 4, 5, 6, 7, true);
  expect_fields<uint64_t, double, string, double, string, std::uint32_t>(
      std::tie(p.duration->count, p.memory->allocated_bytes, p.counters[0].name, p.counters[0].value,
               p.children[0].name, p.id),
      1, 1, "b", 8, "c", 9);
}

TEST(ReleasedFields, OfMetrics) {
  const obs::Labels labels{{"a", "b"}};
  EXPECT_TRUE(obs::Labels().empty());
  EXPECT_EQ(obs::Labels(vector<obs::Label>(2)).size(), 2U);
  EXPECT_EQ(labels.end() - labels.begin(), 1);
  const obs::Series s{labels, 1, 2, 3, {obs::HistogramBucket{4, 5}}, 6};
  expect_fields<string, string, double, uint64_t, double, double, uint64_t, uint64_t>(
      std::tie(s.labels[0].name, s.labels[0].value, s.value, s.count, s.sum, s.buckets[0].le, s.buckets[0].count, s.id),
      "a", "b", 1, 2, 3, 4, 5, 6);
  const obs::Metric m{"a", obs::MetricType::gauge, "b", obs::Unit::bytes, {s}};
  expect_fields<string, obs::MetricType, string, obs::Unit, uint64_t>(
      std::tie(m.name, m.type, m.help, m.unit, m.series[0].id), "a", obs::MetricType::gauge, "b", obs::Unit::bytes, 6);
}

TEST(ReleasedFields, OfSnapshots) {
  const obs::ThreadStats t{1, "a", {obs::OpenPhase{"b", 2, true}}};
  expect_fields<uint64_t, string, string, uint64_t, bool>(
      std::tie(t.id, t.name, t.stack[0].name, t.stack[0].open_ns, t.stack[0].stalled), 1, "a", "b", 2, true);
  const obs::SlowRun r{"a", 1, 2, 3, {"b"}, {{"c"}}, 4};
  expect_fields<string, uint64_t, int64_t, uint64_t, vector<string>, string, uint64_t>(
      std::tie(r.detail, r.duration_ns, r.ended_unix_ms, r.thread, r.path, r.phases[0].name, r.ended_ns), "a", 1, 2, 3,
      {"b"}, "c", 4);
  const obs::SlowestRuns l{"a", {r}, {{"b"}}};
  expect_fields<string, string, string>(std::tie(l.name, l.runs[0].detail, l.recent[0].detail), "a", "a", "b");
  const obs::Problem p{"a", 1, "b"};
  expect_fields<string, uint64_t, string>(std::tie(p.kind, p.count, p.message), "a", 1, "b");
  const obs::ProcessInfo i{"a", 1, 2};
  expect_fields<string, int64_t, int64_t>(std::tie(i.name, i.pid, i.started_unix_ms), "a", 1, 2);
  const obs::Snapshot s{i, "b", 1, 2, 3, 4, {{"c"}}, {{"d"}}, {t}, {l}, {p}, std::make_shared<const obs::Snapshot>()};
  expect_fields<string, string, int64_t, double, uint64_t, double>(
      std::tie(s.process.name, s.clock, s.taken_unix_ms, s.elapsed_ns, s.resets, s.phase_cost_ns), "a", "b", 1, 2, 3,
      4);
  expect_fields<string, string, string, string, string, string>(
      std::tie(s.phases[0].name, s.metrics[0].name, s.threads[0].name, s.slowest[0].name, s.problems[0].kind,
               s.since_start->clock),
      "c", "d", "a", "a", "a", "");
}

TEST(ReleasedSettings, LimitsKeepTheirDefaults) {
  const obs::Limits limits;
  EXPECT_THAT((std::vector{limits.depth, limits.repeats, limits.paths, limits.names, limits.series}),
              ElementsAre(64, 4, 10000, 100000, 10000));
  const obs::Limits given{1, 2, 3, 4, 5};
  EXPECT_THAT((std::vector{given.depth, given.repeats, given.paths, given.names, given.series}),
              ElementsAre(1, 2, 3, 4, 5));
}

}  // namespace
}  // namespace release
