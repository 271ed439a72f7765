// Puts the recent calls, the incidents and the kept runs on one timeline.
#include "features/trace/trace_reader.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <unordered_map>
#include <vector>

#include "features/trace/incidents.h"
#include "features/trace/lanes.h"
#include "features/trace/recent_calls.h"
#include "recorder/clock/wall_clock.h"
#include "recorder/process_state.h"
#include "recorder/registry/paths.h"

namespace observatory::detail {
namespace {

/// Lists each path that the trace uses once, after its parent.
class PathList {
 public:
  explicit PathList(std::vector<TracePath>& paths) noexcept : paths_(paths) {}

  std::uint32_t index_of(std::uint32_t id) {
    if (const auto known = indices_.find(id); known != indices_.end()) return known->second;
    std::vector<const Path*> missing;
    for (const Path* path = &path_by_id(id); path != &root_path && !indices_.contains(path->id); path = path->parent) {
      missing.push_back(path);
    }
    for (; !missing.empty(); missing.pop_back()) {
      const Path& path = *missing.back();
      indices_[path.id] = static_cast<std::uint32_t>(paths_.size());
      paths_.emplace_back().name = path.name->text;
      if (path.parent != &root_path) paths_.back().parent = indices_[path.parent->id];
    }
    return indices_[id];
  }

 private:
  std::vector<TracePath>& paths_;
  std::unordered_map<std::uint32_t, std::uint32_t> indices_;
};

std::string off_reason(const TraceStore* store) {
  if (store == nullptr) return "The trace is off. Give Limits::trace_bytes a size that the system has room for.";
  if (effective_clock() != Clock::sampled) return {};
  return "Under the sampled clock a call has no start or duration, so the trace has only the slowest runs of captures. "
         "Choose another clock.";
}

/// The rate of the CPU's counter is known to about a millionth. A far larger gap is a step of the system's clock.
std::int64_t drift_by(std::uint64_t now_ns) noexcept {
  const auto elapsed_ns = static_cast<std::int64_t>(now_ns);
  const std::int64_t drift_ns = unix_ns() - process_state.started_unix_ns - elapsed_ns;
  return clock_is_manual() || std::abs(drift_ns) > elapsed_ns / 1000 ? 0 : drift_ns;
}

}  // namespace

Trace read_trace(const SnapshotOptions& options, std::span<const std::shared_ptr<const CallList>> runs) {
  const Incidents incidents = gather_incidents();
  const TraceStore* store = trace_store;
  const std::int64_t now_ns = wall_ns();
  Trace trace;
  trace.end_ns = since_process_start(now_ns);
  trace.drift_ns = drift_by(trace.end_ns);
  trace.start_ns = trace.end_ns - std::min(trace.end_ns, options.trace_last_ns);
  trace.off_reason = off_reason(store);
  if (store == nullptr) return trace;

  const TimeSpan span{now_ns - static_cast<std::int64_t>(trace.end_ns - trace.start_ns), now_ns};
  const RecentCalls recent = read_recent_calls(store, span, now_ns);
  for (std::size_t ring = 0; ring < trace_class_ns.size(); ++ring) {
    trace.coverage.push_back({trace_class_ns[ring], since_process_start(recent.complete_after_ns[ring])});
  }
  // Each class speaks for the longer ones too.
  for (std::size_t ring = trace_class_ns.size() - 1; ring-- > 0;) {
    trace.coverage[ring].since_ns = std::max(trace.coverage[ring].since_ns, trace.coverage[ring + 1].since_ns);
  }

  // A run's detail may have come after its end, so its calls go first.
  std::vector<const CallList*> sources;
  sources.reserve(runs.size() + 1 + incidents.kept.size());
  for (const auto& run : runs) sources.push_back(run.get());
  sources.push_back(&recent.calls);
  for (const KeptIncident& incident : incidents.kept) sources.push_back(&incident.around->calls);
  trace.lanes = build_lanes(sources, span);
  if (options.thread) std::erase_if(trace.lanes, [&](const TraceLane& lane) { return lane.thread != *options.thread; });

  PathList paths(trace.paths);
  for (TraceLane& lane : trace.lanes) {
    for (TraceCall& call : lane.calls) call.path = paths.index_of(call.path);
  }
  trace.dropped_overruns = incidents.dropped_overruns;
  for (const KeptIncident& kept : incidents.kept) {
    const Overrun& overrun = kept.worst;
    if (overrun.end_ns() < span.start_ns || options.thread.value_or(+overrun.thread) != overrun.thread) continue;
    trace.incidents.push_back({paths.index_of(overrun.path), overrun.thread, since_process_start(overrun.start_ns),
                               overrun.duration_ns, overrun.budget_ns, kept.detail,
                               since_process_start(kept.around->since_ns), kept.around->min_duration_ns, 0,
                               kept.overruns, kept.split.computing_ns, kept.split.blocked_ns, kept.split.preempted_ns});
    if (!options.functions || !kept.samples) continue;
    for (const auto& [path, samples] : kept.samples->list()) {
      add_functions(trace.incidents.back().functions, samples.functions);
      add_waits(trace.incidents.back().waits, samples.waits);
    }
  }
  return trace;
}

}  // namespace observatory::detail
