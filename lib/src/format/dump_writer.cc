// The dump. It is a stored format: keys may be added, and none changes its meaning within a version.
#include <algorithm>
#include <utility>

#include "format/dump_schema.h"
#include "format/formats.h"
#include "format/json_writer.h"
#include "model/counter_value.h"
#include "model/functions.h"
#include "model/measures.h"
#include "model/metric_words.h"
#include "model/process_times.h"

namespace observatory::detail {
namespace {

/// Each members() writes the inside of the object that mirrors its argument.
class DumpWriter {
 public:
  explicit DumpWriter(ZoneText& out) noexcept : json_(out) {}

  template <class Value, class... Context>
  void object(const Value& value, const Context&... context) {
    json_.open('{');
    members(value, context...);
    json_.close('}');
  }

 private:
  template <class Value, class... Context>
  void object_field(std::string_view name, const Value& value, const Context&... context) {
    json_.key(name);
    object(value, context...);
  }

  template <class Value, class... Context>
  void array_field(std::string_view name, const std::vector<Value>& values, Context... context) {
    json_.key(name);
    json_.open('[');
    for (const Value& value : values) object(value, context...);
    json_.close(']');
  }

  void members(const Snapshot& snapshot) {
    json_.field("format", dump_format);
    json_.field("version", dump_version);
    object_field("process", snapshot.process);
    json_.field("clock", snapshot.clock);
    json_.field("taken_unix_ms", snapshot.taken_unix_ms);
    for (const ProcessTime& time : process_times) {
      if (time.always_in_dump || snapshot.*time.member != 0) json_.field(time.key, Whole{snapshot.*time.member});
    }
    if (snapshot.heap_missed_ns != 0) json_.field("heap_missed_ns", Whole{snapshot.heap_missed_ns});
    json_.field_if_set("wall_ns", snapshot.wall_ns);
    json_.field_if_set("instances", snapshot.instances);
    json_.field("resets", snapshot.resets);
    json_.field("phase_cost_ns", snapshot.phase_cost_ns);
    is_clock_sampled_ = snapshot.clock == "sampled";
    is_heap_sampled_ = snapshot.heap_profiled_ns != 0;
    is_split_ = snapshot.cpu_profiled_ns != 0;
    array_field("phases", snapshot.phases);
    is_split_ = false;
    if (!snapshot.outside_functions.empty()) array_field("outside_functions", snapshot.outside_functions);
    if (!snapshot.outside_waits.empty()) array_field("outside_waits", snapshot.outside_waits);
    if (snapshot.outside_heap) object_field("outside_heap", *snapshot.outside_heap);
    array_field("metrics", snapshot.metrics);
    array_field("threads", snapshot.threads);
    if (!snapshot.abrupt_ends.empty()) array_field("abrupt_ends", snapshot.abrupt_ends);
    json_.field_if_set("omitted_abrupt_ends", snapshot.omitted_abrupt_ends);
    array_field("slowest", snapshot.slowest);
    array_field("problems", snapshot.problems);
    if (snapshot.trace) object_field("trace", *snapshot.trace);
  }

  void members(const ProcessInfo& process) {
    json_.field("name", process.name);
    json_.field("pid", process.pid);
    json_.field("started_unix_ms", process.started_unix_ms);
    json_.field_if_set("host", process.host);
    json_.field_if_set("label", process.label);
    json_.field_if_set("start_fraction_ns", process.start_fraction_ns);
    if (process.exit_status) json_.field("exit_status", *process.exit_status);
    if (process.signal) json_.field("signal", *process.signal);
    if (process.ended != Ended::unknown) json_.field("ended", ended_words[static_cast<std::size_t>(process.ended)]);
  }

  void members(const AbruptEnd& end) {
    object_field("process", end.process);
    json_.field("last_recorded_unix_ms", end.last_recorded_unix_ms);
    array_field("threads", end.threads);
  }

  void members(const PhaseStats& phase) {
    json_.field("name", phase.name);
    figures(phase);
    if (!phase.counters.empty()) object_field("counters", phase.counters);
    if (!phase.functions.empty()) array_field("functions", phase.functions);
    if (!phase.waits.empty()) array_field("waits", phase.waits);
    if (phase.heap) object_field("heap", *phase.heap);
    array_field("children", phase.children);
  }

  void members(const FunctionStats& function, FunctionWeights weights = cpu_weights) {
    json_.field("name", function.name);
    json_.field("file", function.file);
    json_.field("line", function.line);
    for (const auto& [key, field] : weights) json_.field(key, function.*field);
    if (!std::cmp_equal(function.growth_bytes, function.live_bytes)) json_.field("growth_bytes", function.growth_bytes);
    array_field("children", function.children, weights);
  }

  void members(const WaitStats& wait) {
    json_.field("kind", wait.kind);
    json_.field("on", wait.on);
    json_.field("blocked_ns", Whole{wait.blocked_ns});
    array_field("functions", wait.functions, wait_weights);
  }

  void members(const ThreadWait& wait) {
    members(static_cast<const WaitStats&>(wait));
    json_.field_if_set("holder", wait.holder);
    json_.flag("deadlocked", wait.deadlocked);
  }

  void members(const HeapStats& heap) {
    const bool knows_allocated = is_heap_sampled_ || heap.allocated_bytes != 0;
    if (knows_allocated) json_.field("allocated_bytes", Whole{heap.allocated_bytes});
    json_.field("live_bytes", Whole{heap.live_bytes});
    if (heap.growth_bytes != heap.live_bytes)
      json_.field("growth_bytes", static_cast<std::int64_t>(std::clamp(heap.growth_bytes, -9e18, 9e18)));
    array_field("functions", heap.functions, knows_allocated ? heap_weights : unsampled_heap_weights);
  }

  // Not inlined, which keeps the totals off the stack of the recursion over children.
  [[gnu::noinline]] void figures(const PhaseStats& phase) {
    const MeasureTotals totals(phase);
    measure_fields(totals, PhasePart::phase);
    json_.flag("overflow", phase.overflow);
    json_.flag("incomplete", phase.incomplete);
    json_.flag("idle", phase.idle);
    if (phase.duration) object_field("duration", *phase.duration, totals);
    if (phase.memory) object_field("memory", *phase.memory, totals);
  }

  void measure_fields(const MeasureTotals& totals, PhasePart part) {
    for (const Measure& row : measures) {
      const Presence presence = presence_under_clock(row, row.in_dump, is_clock_sampled_);
      const bool is_written = totals.is_written(row, presence) || (presence == Presence::with_split && is_split_);
      if (row.field.part == part && is_written) json_.field(row.key, Whole{totals[row]});
    }
  }

  void members(const DurationStats& duration, const MeasureTotals& totals) {
    measure_fields(totals, PhasePart::duration);
    json_.field("p50_ns", duration.p50_ns);
    json_.field("p90_ns", duration.p90_ns);
    json_.field("p99_ns", duration.p99_ns);
    array_field("buckets", duration.buckets);
  }

  void members(const DurationBucket& bucket) {
    json_.field("le_ns", bucket.le_ns);
    json_.field("count", bucket.count);
  }

  void members(const MemoryStats& memory, const MeasureTotals& totals) {
    measure_fields(totals, PhasePart::memory);
    json_.field("peak_detail", memory.peak_detail);
    json_.flag("freed_elsewhere", memory.freed_elsewhere);
  }

  void members(const std::vector<PhaseCounter>& counters) {
    for (const PhaseCounter& counter : counters) json_.entry(counter.name, Whole{counter.value});
  }

  void members(const Metric& metric) {
    json_.field("name", metric.name);
    json_.field("type", word_for(metric.type));
    json_.field("help", metric.help);
    json_.field("unit", word_for(metric.unit));
    array_field("series", metric.series, metric.type);
  }

  void members(const Series& series, MetricType type) {
    object_field("labels", series.labels);
    if (type == MetricType::counter && is_whole(series)) return json_.field("value", series.count);
    if (type != MetricType::histogram) return json_.field("value", series.value);
    json_.field("count", series.count);
    json_.field("sum", series.sum);
    array_field("buckets", series.buckets);
  }

  void members(const Labels& labels) {
    for (const Label& label : labels) json_.entry(label.name, label.value);
  }

  void members(const HistogramBucket& bucket) {
    json_.field("le", bucket.le);
    json_.field("count", bucket.count);
  }

  void members(const ThreadStats& thread) {
    json_.field("id", thread.id);
    json_.field("name", thread.name);
    array_field("stack", thread.stack);
    if (thread.wait) object_field("wait", *thread.wait);
  }

  void members(const OpenPhase& phase) {
    json_.field("name", phase.name);
    json_.field("open_ns", phase.open_ns);
    json_.flag("stalled", phase.stalled);
    json_.field_if_set("detail", phase.detail);
  }

  void members(const SlowestRuns& slowest) {
    json_.field("name", slowest.name);
    array_field("runs", slowest.runs);
    array_field("recent", slowest.recent);
  }

  void members(const SlowRun& run) {
    json_.field("detail", run.detail);
    json_.field("duration_ns", run.duration_ns);
    json_.field("ended_unix_ms", run.ended_unix_ms);
    if (run.start_ns) json_.field("start_ns", *run.start_ns);
    json_.field_if_set("omitted_calls", run.omitted_calls);
    json_.field("thread", run.thread);
    json_.key("path");
    json_.open('[');
    for (const std::string& name : run.path) json_.value(name);
    json_.close(']');
    array_field("phases", run.phases);
  }

  void members(const Problem& problem) {
    json_.field("kind", problem.kind);
    json_.field("count", problem.count);
    json_.field("message", problem.message);
  }

  void members(const Trace& trace) {
    json_.field("start_ns", trace.start_ns);
    json_.field("end_ns", trace.end_ns);
    json_.field_if_set("drift_ns", trace.drift_ns);
    array_field("paths", trace.paths);
    array_field("lanes", trace.lanes);
    array_field("coverage", trace.coverage);
    array_field("incidents", trace.incidents);
    json_.field_if_set("dropped_overruns", trace.dropped_overruns);
    json_.field_if_set("off_reason", trace.off_reason);
  }

  void members(const TracePath& path) {
    json_.field("name", path.name);
    if (path.parent) json_.field("parent", *path.parent);
  }

  void members(const TraceLane& lane) {
    json_.field("thread", lane.thread);
    json_.field("name", lane.name);
    json_.field_if_set("pid", lane.pid);
    json_.field_if_set("process", lane.process);
    array_field("calls", lane.calls);
  }

  void members(const TraceCall& call) {
    json_.field("path", call.path);
    json_.field("start_ns", call.start_ns);
    json_.field("duration_ns", call.duration_ns);
    json_.flag("open", call.open);
    json_.field_if_set("detail", call.detail);
    if (call.from) object_field("from", *call.from);
  }

  void members(const TraceLink& link) {
    json_.field("thread", link.thread);
    json_.field("at_ns", link.at_ns);
  }

  void members(const TraceCoverage& coverage) {
    json_.field("min_duration_ns", coverage.min_duration_ns);
    json_.field("since_ns", coverage.since_ns);
  }

  void members(const Incident& incident) {
    json_.field("path", incident.path);
    json_.field("thread", incident.thread);
    json_.field("start_ns", incident.start_ns);
    json_.field("duration_ns", incident.duration_ns);
    json_.field("budget_ns", incident.budget_ns);
    json_.field_if_set("detail", incident.detail);
    json_.field("since_ns", incident.since_ns);
    json_.field("min_duration_ns", incident.min_duration_ns);
    json_.field_if_set("pid", incident.pid);
    if (incident.overruns != 1) json_.field("overruns", incident.overruns);
    json_.field_if_set("computing_ns", incident.computing_ns);
    json_.field_if_set("blocked_ns", incident.blocked_ns);
    json_.field_if_set("preempted_ns", incident.preempted_ns);
    if (!incident.functions.empty()) array_field("functions", incident.functions, cpu_weights);
    if (!incident.waits.empty()) array_field("waits", incident.waits);
  }

  JsonWriter json_;
  bool is_split_ = false;  ///< The phases being written are those of a snapshot that splits self time.
  bool is_clock_sampled_ = false;
  bool is_heap_sampled_ = false;
};

}  // namespace

void write_json(ZoneText& out, const Snapshot& snapshot) {
  DumpWriter(out).object(snapshot);
  out << '\n';
}

}  // namespace observatory::detail
