#include "sample.h"

#include <limits>
#include <utility>

namespace observatory {
namespace {

PhaseStats sample_compile() {
  PhaseStats lex = phase_of("lex", 20000, 4000000);
  lex.duration = DurationStats{20000, 4000000, 950, 200, 208, 208, {{208, 19999}, {960, 1}}};

  PhaseStats parse = phase_of("parse file", 4, 25000000, {lex});
  parse.duration = DurationStats{4, 29000000, 7300000, 7100000, 7100000, 7100000, {{7340032, 4}}};
  parse.memory = MemoryStats{3145728, 1048576, 1050000, "big.cc"};
  parse.counters = {{"tokens", 120000}, {"_retries", 2}};

  PhaseStats emit = phase_of("emit", 3, 60000000, {phase_of("_checksum", 3, 1000000)});
  emit.duration = DurationStats{3, 61000000, std::nullopt, 20000000, 20000000, 20000000, {{20971520, 3}}};
  emit.memory = MemoryStats{512};
  emit.wait_ns = 1500000000;
  emit.budget_ns = 20000000;
  emit.over_budget_calls = 2;

  PhaseStats compile = phase_of("compile", 3, 10000000, {parse, emit});
  compile.open = 1;
  compile.memory = MemoryStats{3146240, 1049088, 1050512, "big.cc"};
  return compile;
}

std::vector<Metric> sample_metrics() {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Series get{.labels = {{"method", "GET"}, {"code", "200"}}, .value = 7, .count = 7};
  const Series put{.labels = {{"method", "PUT"}, {"code", "500"}}, .value = 1, .count = 1};
  const Series latency{.count = 4, .sum = 0.05, .buckets = {{0.005, 1}, {0.1, 3}, {infinity, 0}}};
  return {{"tokens", MetricType::counter, "", Unit::none, {{.value = 120000, .count = 120000}}},
          {"_retries", MetricType::counter, "", Unit::none, {{.value = 2, .count = 2}}},
          {"source", MetricType::counter, "Bytes read", Unit::bytes, {{.value = 5242880, .count = 5242880}}},
          {"requests", MetricType::counter, "By \"method\"", Unit::none, {get, put}},
          {"load", MetricType::gauge, "", Unit::none, {{.value = -0.25}}},
          {"timeout", MetricType::gauge, "", Unit::seconds, {{.value = infinity}}},
          {"latency", MetricType::histogram, "Time to answer", Unit::seconds, {latency}}};
}

}  // namespace

PhaseStats phase_of(std::string name, std::uint64_t calls, double self_ns, std::vector<PhaseStats> children) {
  PhaseStats phase{.name = std::move(name), .calls = calls, .total_ns = self_ns, .self_ns = self_ns};
  for (const PhaseStats& child : children) phase.total_ns += child.total_ns;
  phase.children = std::move(children);
  return phase;
}

Snapshot sample_snapshot() {
  PhaseStats overflow = phase_of("(overflow)", 0, 0, {phase_of("lex", 10, 5000000)});
  overflow.overflow = true;
  const SlowRun run{.detail = "big.cc",
                    .duration_ns = 41000000,
                    .ended_unix_ms = 1700000001000,
                    .thread = 41,
                    .path = {"compile"},
                    .phases = {phase_of("compile", 1, 21000000, {phase_of("emit", 1, 20000000)})}};
  return {.process = {"cc", 41, 1700000000000},
          .clock = "tsc",
          .taken_unix_ms = 1700000002000,
          .elapsed_ns = 2000000000,
          .resets = 1,
          .phase_cost_ns = 25.5,
          .phases = {sample_compile(), phase_of("_pool", 1, 5000000, {phase_of("link", 1, 15000000)}), overflow},
          .metrics = sample_metrics(),
          .threads = {{41, "main", {{"compile", 90000000}, {"emit", 30000000, true}}}, {42, "idle"}},
          .slowest = {{"compile", {run}, {run}}},
          .problems = {{"path_limit", 10,
                        "Phase \"lex\" is past the limit of paths, so it is under (overflow). Raise Limits::paths."}}};
}

std::string text_of(const Snapshot& snapshot, const ReportOptions& options) {
  Zone zone;
  // Read up to the NUL, so that every test checks it.
  return report(snapshot, zone, options).data();  // NOLINT(readability-redundant-string-cstr)
}

}  // namespace observatory
