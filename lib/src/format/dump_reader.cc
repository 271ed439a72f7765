// read_dump(), the inverse of dump_writer.cc.
#include <observatory/report.h>

#include <algorithm>
#include <climits>
#include <new>

#include "format/dump_schema.h"
#include "format/json_cursor.h"
#include "model/counter_value.h"
#include "model/cpu_split.h"
#include "model/functions.h"
#include "model/measures.h"
#include "model/metric_words.h"
#include "model/phase_ids.h"
#include "model/process_times.h"

namespace observatory {
namespace detail {
namespace {

/// The first release stopped a field at 64 bits, and put the rest of its sum into the `excess` of its `holder`.
double read_sum(const JsonCursor& field, const JsonCursor& holder, std::string_view prefix = "") {
  const double value = field.sum();
  const std::optional<JsonCursor> all = value >= 0x1p63 ? holder.find("excess") : std::nullopt;
  const std::optional<JsonCursor> excess = all ? all->find(std::string(prefix) + field.key()) : std::nullopt;
  if (!excess) return value;
  const std::string digits = excess->text();
  if (digits.empty() || digits.size() > 38 || digits.find_first_not_of("0123456789") != std::string::npos) {
    excess->fail("must be a string of 1 to 38 digits");
  }
  return value + std::stod(digits);
}

void read_measures(const JsonCursor& at, const JsonCursor& holder, PhasePart part, PhaseStats& phase) {
  const std::string prefix = part == PhasePart::phase ? "" : at.key() + '.';
  for (const Measure& row : measures) {
    if (row.field.part != part) continue;
    const bool required = row.in_dump == Presence::always && !row.field.optional;
    if (const std::optional<JsonCursor> value = required ? at[row.key] : at.find(row.key)) {
      row.field.set(phase, read_sum(*value, holder, prefix));
    }
  }
}

Functions read_functions(const JsonCursor& list, FunctionWeights weights = cpu_weights) {
  return list.elements([&](const JsonCursor& at) {
    if (at["line"].whole() > UINT32_MAX) at["line"].fail("must be below 2^32");
    FunctionStats function{at["name"].text(), at["file"].text(), static_cast<std::uint32_t>(at["line"].whole())};
    for (const auto& [key, field] : weights) function.*field = at[key].whole();
    const std::optional<JsonCursor> growth = at.find("growth_bytes");
    function.growth_bytes = growth ? growth->signed_whole() : static_cast<std::int64_t>(function.live_bytes);
    function.children = read_functions(at["children"], weights);
    return function;
  });
}

WaitStats read_wait(const JsonCursor& at) {
  return {at["kind"].text(), at["on"].text(), at["blocked_ns"].sum(), read_functions(at["functions"], wait_weights)};
}

HeapStats read_heap(const JsonCursor& at) {
  const std::optional<JsonCursor> allocated = at.find("allocated_bytes");
  const std::optional<JsonCursor> growth = at.find("growth_bytes");
  return {allocated ? allocated->sum() : 0, at["live_bytes"].sum(),
          growth ? static_cast<double>(growth->signed_whole()) : at["live_bytes"].sum(),
          read_functions(at["functions"], allocated ? heap_weights : unsampled_heap_weights)};
}

// Not inlined, which keeps its locals off the stack of the recursion over children.
[[gnu::noinline]] void read_figures(const JsonCursor& at, PhaseStats& phase) {
  phase.name = at["name"].text();
  read_measures(at, at, PhasePart::phase, phase);
  phase.overflow = at.flag("overflow");
  phase.incomplete = at.flag("incomplete");
  phase.idle = at.flag("idle");
  if (const auto duration = at.find("duration")) {
    phase.duration = {.p50_ns = (*duration)["p50_ns"].whole(),
                      .p90_ns = (*duration)["p90_ns"].whole(),
                      .p99_ns = (*duration)["p99_ns"].whole()};
    phase.duration->buckets = (*duration)["buckets"].elements([](const JsonCursor& bucket) {
      return DurationBucket{bucket["le_ns"].whole(), bucket["count"].whole()};
    });
    read_measures(*duration, at, PhasePart::duration, phase);
  }
  if (const auto memory = at.find("memory")) {
    phase.memory.emplace().peak_detail = (*memory)["peak_detail"].text();
    phase.memory->freed_elsewhere = memory->flag("freed_elsewhere");
    read_measures(*memory, at, PhasePart::memory, phase);
  }
  if (const auto functions = at.find("functions")) phase.functions = read_functions(*functions);
  if (const auto waits = at.find("waits")) phase.waits = waits->elements(read_wait);
  if (const auto heap = at.find("heap")) phase.heap = read_heap(*heap);
  if (const auto counters = at.find("counters")) {
    phase.counters = counters->members([&](const JsonCursor& one) {
      return PhaseCounter{one.key(), read_sum(one, at, "counters.")};
    });
  }
}

/// `is_all_split` says that a phase without a key for its computing had all its waits measured.
PhaseStats read_phase(const JsonCursor& at, bool is_all_split) {
  PhaseStats phase;
  read_figures(at, phase);
  if (is_all_split && !at.find(measure::computing_ns.key))
    phase.computing_ns = std::max(phase.self_ns - measured_ns(phase), 0.0);
  phase.children = at["children"].elements([&](const JsonCursor& child) { return read_phase(child, is_all_split); });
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
    series.count = at["count"].whole();
    series.sum = at["sum"].real();
    series.buckets = at["buckets"].elements([](const JsonCursor& bucket) {
      return HistogramBucket{bucket["le"].real(), bucket["count"].whole()};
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
  ThreadStats thread{at["id"].whole(), at["name"].text()};
  thread.stack = at["stack"].elements([](const JsonCursor& entry) {
    return OpenPhase{entry["name"].text(), entry["open_ns"].whole(), entry.flag("stalled"),
                     entry.text_if_set("detail")};
  });
  if (const auto wait = at.find("wait")) {
    const std::optional<JsonCursor> holder = wait->find("holder");
    thread.wait = {read_wait(*wait), holder ? holder->whole() : 0, wait->flag("deadlocked")};
  }
  return thread;
}

SlowRun read_run(const JsonCursor& at, const ProcessInfo& process) {
  SlowRun run{at["detail"].text(), at["duration_ns"].whole(), at["ended_unix_ms"].signed_whole(), at["thread"].whole()};
  run.path = at["path"].elements([](const JsonCursor& name) { return name.text(); });
  run.phases = at["phases"].elements([](const JsonCursor& phase) { return read_phase(phase, false); });
  if (const auto start = at.find("start_ns")) run.start_ns = start->whole();
  if (const auto omitted = at.find("omitted_calls")) run.omitted_calls = omitted->whole();
  // A difference picks its runs by this, which a dump has only to the millisecond.
  run.ended_ns =
      saturated((static_cast<double>(run.ended_unix_ms) - static_cast<double>(process.started_unix_ms)) * 1e6);
  return run;
}

SlowestRuns read_slowest(const JsonCursor& at, const ProcessInfo& process) {
  const auto read = [&](const JsonCursor& run) { return read_run(run, process); };
  SlowestRuns slowest{at["name"].text()};
  slowest.runs = at["runs"].elements(read);
  slowest.recent = at["recent"].elements(read);
  return slowest;
}

Problem read_problem(const JsonCursor& at) { return {at["kind"].text(), at["count"].whole(), at["message"].text()}; }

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
    TraceCall call{read_path_index(one["path"], paths, "a path"), one.flag("open"), one["start_ns"].whole(),
                   one["duration_ns"].whole(), one.text_if_set("detail")};
    if (call.start_ns < previous_ns) one.fail("starts before the call above it, but a lane is ordered by start");
    previous_ns = call.start_ns;
    if (const auto from = one.find("from")) call.from = {(*from)["thread"].whole(), (*from)["at_ns"].whole()};
    return call;
  };
  return {at["thread"].whole(), at["name"].text(), at["calls"].elements(read_call), read_pid_if_set(at),
          at.text_if_set("process")};
}

Incident read_incident(const JsonCursor& at, std::size_t paths) {
  const auto whole_if_set = [&](std::string_view key) { return at.find(key) ? at[key].whole() : 0; };
  return {read_path_index(at["path"], paths, "a path"),
          at["thread"].whole(),
          at["start_ns"].whole(),
          at["duration_ns"].whole(),
          at["budget_ns"].whole(),
          at.text_if_set("detail"),
          at["since_ns"].whole(),
          at["min_duration_ns"].whole(),
          read_pid_if_set(at),
          at.find("overruns") ? at["overruns"].whole() : 1,
          whole_if_set("computing_ns"),
          whole_if_set("blocked_ns"),
          whole_if_set("preempted_ns"),
          at.find("functions") ? read_functions(at["functions"], cpu_weights) : Functions(),
          at.find("waits") ? at["waits"].elements(read_wait) : std::vector<WaitStats>()};
}

Trace read_trace(const JsonCursor& at) {
  Trace trace{at["start_ns"].whole(), at["end_ns"].whole()};
  if (const auto drift = at.find("drift_ns")) trace.drift_ns = drift->signed_whole();
  std::size_t paths = 0;
  trace.paths = at["paths"].elements([&](const JsonCursor& one) {
    TracePath path{one["name"].text()};
    if (const auto parent = one.find("parent")) path.parent = read_path_index(*parent, paths, "an earlier path");
    ++paths;
    return path;
  });
  trace.lanes = at["lanes"].elements([&](const JsonCursor& one) { return read_lane(one, paths); });
  trace.coverage = at["coverage"].elements([](const JsonCursor& one) {
    return TraceCoverage{one["min_duration_ns"].whole(), one["since_ns"].whole()};
  });
  trace.incidents = at["incidents"].elements([&](const JsonCursor& one) { return read_incident(one, paths); });
  if (const auto dropped = at.find("dropped_overruns")) trace.dropped_overruns = dropped->whole();
  trace.off_reason = at.text_if_set("off_reason");
  return trace;
}

std::optional<int> read_ending(const JsonCursor& process, std::string_view key) {
  const std::optional<JsonCursor> number = process.find(key);
  if (number && number->whole() > INT_MAX) number->fail("must be below 2^31");
  return number ? std::optional(static_cast<int>(number->whole())) : std::nullopt;
}

ProcessInfo read_process(const JsonCursor& at) {
  const std::optional<JsonCursor> fraction = at.find("start_fraction_ns");
  if (fraction && fraction->whole() >= 1'000'000) fraction->fail("must be below 1000000");
  const auto* ended = std::ranges::find(ended_words, at.text_if_set("ended"));
  return {at["name"].text(),
          at["pid"].signed_whole(),
          at["started_unix_ms"].signed_whole(),
          at.text_if_set("host"),
          at.text_if_set("label"),
          fraction ? fraction->whole() : 0,
          read_ending(at, "exit_status"),
          read_ending(at, "signal"),
          ended == ended_words.end() ? Ended::unknown : static_cast<Ended>(ended - ended_words.begin())};
}

AbruptEnd read_abrupt_end(const JsonCursor& at) {
  return {read_process(at["process"]), at["last_recorded_unix_ms"].signed_whole(),
          at["threads"].elements(read_thread_stats)};
}

void check_format_and_version(const JsonCursor& top) {
  const auto format = top.is_object() ? top.find("format") : std::nullopt;
  if (!format || !format->is_string() || format->text() != dump_format) {
    throw BadDump(R"(This is not a dump: it is JSON without "format": "observatory" at its top.)");
  }
  const std::uint64_t version = top["version"].whole();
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
  const JsonText json(text);
  const JsonCursor top(json);
  check_format_and_version(top);
  Snapshot result{read_process(top["process"])};
  result.clock = top["clock"].text();
  result.taken_unix_ms = top["taken_unix_ms"].signed_whole();
  for (const ProcessTime& time : process_times) {
    if (const std::optional<JsonCursor> value = time.always_in_dump ? top[time.key] : top.find(time.key)) {
      result.*time.member = read_sum(*value, top);
    }
  }
  if (const auto wall = top.find("wall_ns")) result.wall_ns = wall->whole();
  if (const auto instances = top.find("instances")) result.instances = instances->whole();
  result.resets = top["resets"].whole();
  result.phase_cost_ns = top["phase_cost_ns"].real();
  const bool is_all_split = covers_nearly_all(result.cpu_profiled_ns, result);
  result.phases = top["phases"].elements([&](const JsonCursor& at) { return read_phase(at, is_all_split); });
  assign_phase_ids(result.phases);
  if (const auto outside = top.find("outside_functions")) result.outside_functions = read_functions(*outside);
  if (const auto outside = top.find("outside_waits")) result.outside_waits = outside->elements(read_wait);
  if (const auto outside = top.find("outside_heap")) result.outside_heap = read_heap(*outside);
  if (const auto missed = top.find("heap_missed_ns")) result.heap_missed_ns = missed->sum();
  result.metrics = top["metrics"].elements(read_metric);
  result.threads = top["threads"].elements(read_thread_stats);
  if (const auto ends = top.find("abrupt_ends")) result.abrupt_ends = ends->elements(read_abrupt_end);
  if (const auto omitted = top.find("omitted_abrupt_ends")) result.omitted_abrupt_ends = omitted->whole();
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
