// read_dump(), the inverse of dump_writer.cc.
#include <observatory/report.h>

#include <new>

#include "format/dump_schema.h"
#include "format/json_cursor.h"
#include "model/counter_value.h"
#include "model/measures.h"
#include "model/metric_words.h"
#include "model/phase_ids.h"
#include "model/process_times.h"

namespace observatory {
namespace detail {
namespace {

// Tools that hold numbers as doubles, such as jq, round the highest 64-bit values up past the range.
std::uint64_t read_count(const JsonCursor& at) { return saturated(at.whole()); }

/// `field` is the value of the key that `path` names in `holder`, or below it.
Wide read_sum(const JsonCursor& field, const JsonCursor& holder, const KeyPath& path) {
  constexpr std::size_t most_digits = 38;
  const std::uint64_t value = read_count(field);
  const std::optional<JsonCursor> all = holder.find("excess");
  const std::optional<JsonCursor> excess = all ? all->find(path.text()) : std::nullopt;
  if (!excess) return value;
  const std::string& digits = excess->text();
  if (digits.empty() || digits.size() > most_digits || digits.find_first_not_of("0123456789") != std::string::npos) {
    excess->fail("must be a string of 1 to 38 digits");
  }
  Wide rest = 0;
  for (const char digit : digits) rest = rest * 10 + static_cast<unsigned>(digit - '0');
  return rest + value;
}

void read_measures(const JsonCursor& at, const JsonCursor& holder, PhasePart part, PhaseStats& phase) {
  for (const Measure& row : measures) {
    if (row.field.part != part) continue;
    const bool required = row.in_dump == Presence::always && !row.field.optional;
    if (const std::optional<JsonCursor> value = required ? at[row.key] : at.find(row.key)) {
      row.field.set(phase, row.adds_up() ? read_sum(*value, holder, row.field.path) : read_count(*value));
    }
  }
}

FunctionStats read_function(const JsonCursor& at) {
  if (at["line"].whole() > UINT32_MAX) at["line"].fail("must be below 2^32");
  return {at["name"].text(), at["file"].text(), static_cast<std::uint32_t>(at["line"].whole()),
          read_count(at["cpu_ns"]), at["children"].elements(read_function)};
}

// Not inlined, which keeps its locals off the stack of the recursion over children.
[[gnu::noinline]] void read_figures(const JsonCursor& at, PhaseStats& phase) {
  phase.name = at["name"].text();
  read_measures(at, at, PhasePart::phase, phase);
  phase.overflow = at.flag("overflow");
  phase.incomplete = at.flag("incomplete");
  if (const auto duration = at.find("duration")) {
    phase.duration = {.p50_ns = read_count((*duration)["p50_ns"]),
                      .p90_ns = read_count((*duration)["p90_ns"]),
                      .p99_ns = read_count((*duration)["p99_ns"])};
    phase.duration->buckets = (*duration)["buckets"].elements([](const JsonCursor& bucket) {
      return DurationBucket{read_count(bucket["le_ns"]), read_count(bucket["count"])};
    });
    read_measures(*duration, at, PhasePart::duration, phase);
  }
  if (const auto memory = at.find("memory")) {
    phase.memory.emplace().peak_detail = (*memory)["peak_detail"].text();
    phase.memory->freed_elsewhere = memory->flag("freed_elsewhere");
    read_measures(*memory, at, PhasePart::memory, phase);
  }
  if (const auto functions = at.find("functions")) phase.functions = functions->elements(read_function);
  if (const auto counters = at.find("counters")) {
    phase.counters = counters->members([&](const JsonCursor& one) {
      PhaseCounter counter{one.key()};
      set_count_in(phase, counter, read_sum(one, at, key_path_of(counter)));
      return counter;
    });
  }
}

PhaseStats read_phase(const JsonCursor& at) {
  PhaseStats phase;
  read_figures(at, phase);
  phase.children = at["children"].elements(read_phase);
  return phase;
}

template <class Enum>
Enum read_word(const JsonCursor& at, std::initializer_list<Enum> choices) {
  std::string words;
  for (const Enum choice : choices) {
    if (at.text() == word_for(choice)) return choice;
    words.append(words.empty() ? "\"" : ", \"").append(word_for(choice)) += '"';
  }
  at.fail("must be one of " + words);
}

Series read_series(const JsonCursor& at, MetricType type) {
  Series series;
  std::vector<Label> labels = at["labels"].members([](const JsonCursor& one) { return Label{one.key(), one.text()}; });
  if (!labels.empty()) series.labels = Labels(std::move(labels));
  if (type == MetricType::histogram) {
    series.count = read_count(at["count"]);
    series.sum = at["sum"].real();
    series.buckets = at["buckets"].elements([](const JsonCursor& bucket) {
      return HistogramBucket{bucket["le"].real(), read_count(bucket["count"])};
    });
    return series;
  }
  series.value = at["value"].real();
  if (type == MetricType::gauge) return series;
  if (is_whole(series)) {
    set_whole_value(series, at["value"].whole());
  } else {
    set_fractional_value(series, series.value);
  }
  return series;
}

Metric read_metric(const JsonCursor& at) {
  Metric metric;
  metric.name = at["name"].text();
  metric.type = read_word(at["type"], {MetricType::counter, MetricType::gauge, MetricType::histogram});
  metric.help = at["help"].text();
  metric.unit = read_word(at["unit"], {Unit::none, Unit::bytes, Unit::seconds});
  metric.series = at["series"].elements([&](const JsonCursor& series) { return read_series(series, metric.type); });
  return metric;
}

ThreadStats read_thread_stats(const JsonCursor& at) {
  ThreadStats thread{read_count(at["id"]), at["name"].text()};
  thread.stack = at["stack"].elements([](const JsonCursor& entry) {
    return OpenPhase{entry["name"].text(), read_count(entry["open_ns"]), entry.flag("stalled")};
  });
  return thread;
}

SlowRun read_run(const JsonCursor& at, const ProcessInfo& process) {
  SlowRun run{at["detail"].text(), read_count(at["duration_ns"]), at["ended_unix_ms"].signed_whole(),
              read_count(at["thread"])};
  run.path = at["path"].elements([](const JsonCursor& name) { return name.text(); });
  run.phases = at["phases"].elements(read_phase);
  if (const auto start = at.find("start_ns")) run.start_ns = read_count(*start);
  if (const auto omitted = at.find("omitted_calls")) run.omitted_calls = read_count(*omitted);
  // A difference picks its runs by this, which a dump has only to the millisecond.
  if (run.ended_unix_ms > process.started_unix_ms) {
    const auto ms = static_cast<std::uint64_t>(run.ended_unix_ms) - static_cast<std::uint64_t>(process.started_unix_ms);
    run.ended_ns = saturated(Wide{ms} * 1'000'000);
  }
  return run;
}

SlowestRuns read_slowest(const JsonCursor& at, const ProcessInfo& process) {
  const auto read = [&](const JsonCursor& run) { return read_run(run, process); };
  SlowestRuns slowest{at["name"].text()};
  slowest.runs = at["runs"].elements(read);
  slowest.recent = at["recent"].elements(read);
  return slowest;
}

Problem read_problem(const JsonCursor& at) {
  return {at["kind"].text(), read_count(at["count"]), at["message"].text()};
}

/// `known` paths have been read so far.
std::uint32_t read_path_index(const JsonCursor& at, std::size_t known, const char* which) {
  if (at.whole() >= known) {
    at.fail(std::string("must be the index of ") + which + " in .trace.paths, so below " + std::to_string(known));
  }
  return static_cast<std::uint32_t>(at.whole());
}

std::int64_t read_pid_if_set(const JsonCursor& holder) {
  const std::optional<JsonCursor> pid = holder.find("pid");
  return pid ? pid->signed_whole() : 0;
}

TraceLane read_lane(const JsonCursor& at, std::size_t paths) {
  std::uint64_t previous_ns = 0;
  const auto read_call = [&](const JsonCursor& one) {
    TraceCall call{read_path_index(one["path"], paths, "a path"), one.flag("open"), read_count(one["start_ns"]),
                   read_count(one["duration_ns"]), one.text_if_set("detail")};
    if (call.start_ns < previous_ns) one.fail("starts before the call above it, but a lane is ordered by start");
    previous_ns = call.start_ns;
    if (const auto from = one.find("from")) call.from = {read_count((*from)["thread"]), read_count((*from)["at_ns"])};
    return call;
  };
  return {read_count(at["thread"]), at["name"].text(), at["calls"].elements(read_call), read_pid_if_set(at),
          at.text_if_set("process")};
}

Incident read_incident(const JsonCursor& at, std::size_t paths) {
  return {read_path_index(at["path"], paths, "a path"),
          read_count(at["thread"]),
          read_count(at["start_ns"]),
          read_count(at["duration_ns"]),
          read_count(at["budget_ns"]),
          at.text_if_set("detail"),
          read_count(at["since_ns"]),
          read_count(at["min_duration_ns"]),
          read_pid_if_set(at)};
}

Trace read_trace(const JsonCursor& at) {
  Trace trace{read_count(at["start_ns"]), read_count(at["end_ns"])};
  std::size_t paths = 0;
  trace.paths = at["paths"].elements([&](const JsonCursor& one) {
    TracePath path{one["name"].text()};
    if (const auto parent = one.find("parent")) path.parent = read_path_index(*parent, paths, "an earlier path");
    ++paths;
    return path;
  });
  trace.lanes = at["lanes"].elements([&](const JsonCursor& one) { return read_lane(one, paths); });
  trace.coverage = at["coverage"].elements([](const JsonCursor& one) {
    return TraceCoverage{read_count(one["min_duration_ns"]), read_count(one["since_ns"])};
  });
  trace.incidents = at["incidents"].elements([&](const JsonCursor& one) { return read_incident(one, paths); });
  trace.off_reason = at.text_if_set("off_reason");
  return trace;
}

void check_format_and_version(const JsonCursor& top) {
  const auto format = top.get_if<JsonNode::Object>() != nullptr ? top.find("format") : std::nullopt;
  const std::string* name = format ? format->get_if<std::string>() : nullptr;
  if (name == nullptr || *name != dump_format) {
    throw BadDump(R"(This is not a dump: it is JSON without "format": "observatory" at its top.)");
  }
  const std::uint64_t version = read_count(top["version"]);
  if (version == 0) top["version"].fail("must be 1 or more");
  if (version > dump_version) {
    throw BadDump("The dump is of a newer version, " + std::to_string(version) + ", and this Observatory reads up to " +
                  std::to_string(dump_version) + ". Use a newer Observatory.");
  }
}

Snapshot read_snapshot(std::string_view text) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") || text.starts_with(std::string_view("{\0", 2)) ||
      text.starts_with(std::string_view("\0{", 2))) {
    throw BadDump("The dump is in UTF-16. Save it as UTF-8.");
  }
  const JsonNode document = parse_json(text);
  const JsonCursor top(document);
  check_format_and_version(top);
  const JsonCursor process = top["process"];
  Snapshot result;
  result.process.name = process["name"].text();
  result.process.pid = process["pid"].signed_whole();
  result.process.started_unix_ms = process["started_unix_ms"].signed_whole();
  result.process.host = process.text_if_set("host");
  result.process.label = process.text_if_set("label");
  result.clock = top["clock"].text();
  result.taken_unix_ms = top["taken_unix_ms"].signed_whole();
  for (const ProcessTime& time : process_times) {
    if (const std::optional<JsonCursor> value = time.always_in_dump ? top[time.key] : top.find(time.key)) {
      time.set(result, read_sum(*value, top, {"", time.key}));
    }
  }
  result.resets = read_count(top["resets"]);
  result.phase_cost_ns = top["phase_cost_ns"].real();
  result.phases = top["phases"].elements(read_phase);
  assign_phase_ids(result.phases);
  if (const auto outside = top.find("outside_functions")) result.outside_functions = outside->elements(read_function);
  result.metrics = top["metrics"].elements(read_metric);
  result.threads = top["threads"].elements(read_thread_stats);
  result.slowest = top["slowest"].elements([&](const JsonCursor& at) { return read_slowest(at, result.process); });
  result.problems = top["problems"].elements(read_problem);
  if (const auto trace = top.find("trace")) result.trace = read_trace(*trace);
  return result;
}

}  // namespace
}  // namespace detail

DumpResult read_dump(std::string_view text) noexcept {
  DumpResult result;
  try {
    try {
      result.snapshot = detail::read_snapshot(text);
    } catch (const detail::BadDump& bad) {
      result.error = bad.what();
    }
  } catch (const std::bad_alloc&) {
    result.error = "Out of memory.";  // Short enough to need no allocation.
  }
  return result;
}

}  // namespace observatory
