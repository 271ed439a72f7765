#include "model/merge_traces.h"

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "model/host_prefix.h"
#include "model/trace_times.h"

namespace observatory::detail {
namespace {

/// Lanes, links and incidents find each other by pid, but containers and separate runs repeat those.
class DistinctPids {
 public:
  void start(const ProcessInfo& process) {
    own_ = process.pid;
    claimed_ = decltype(claimed_)();
  }

  /// `pid` is that of a lane or an incident of the current snapshot.
  std::int64_t of(std::int64_t pid) {
    const auto [entry, added] = claimed_.try_emplace(pid, pid == 0 ? own_ : pid);
    while (added && !taken_.insert(entry->second).second) entry->second = next_substitute_++;
    return entry->second;
  }

 private:
  std::int64_t own_ = 0;
  std::int64_t next_substitute_ = 5'000'000;  ///< Above any that Linux gives out.
  std::unordered_map<std::int64_t, std::int64_t> claimed_;
  std::unordered_set<std::int64_t> taken_{0};
};

class TraceMerger {
 public:
  explicit TraceMerger(const ProcessInfo& merged) : merged_(merged) {}

  void add(const Trace& trace, const Snapshot& snapshot) {
    snapshot_ = &snapshot;
    pids_.start(snapshot.process);
    result_.start_ns = std::min(result_.start_ns, shifted(trace.start_ns));
    result_.end_ns = std::max(result_.end_ns, shifted(trace.end_ns));
    if (result_.off_reason.empty()) result_.off_reason = trace.off_reason;
    result_.dropped_overruns += trace.dropped_overruns;
    places_.clear();
    for (const TracePath& path : trace.paths) add(path);
    for (const TraceLane& lane : trace.lanes) add(lane);
    for (const Incident& incident : trace.incidents) add(incident);
    for (const TraceCoverage& one : trace.coverage) {
      std::uint64_t& since_ns = complete_since_[one.min_duration_ns];
      // A process that has lost nothing made no calls before it started, either.
      if (one.since_ns != 0) since_ns = std::max(since_ns, shifted(one.since_ns));
    }
  }

  Trace take() && {
    for (const auto& [min_duration_ns, since_ns] : complete_since_) {
      result_.coverage.push_back({min_duration_ns, since_ns});
    }
    std::ranges::stable_sort(result_.incidents, std::greater(), end_ns_of<Incident>);
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::uint64_t shifted(std::uint64_t ns) const noexcept {
    return on_merged_timeline(ns, *snapshot_, merged_);
  }

  /// Both ends move, so that what was nested stays so.
  template <class Span>
  void shift(Span& span) const noexcept {
    const std::uint64_t end_ns = shifted(end_ns_of(span));
    span.start_ns = shifted(span.start_ns);
    span.duration_ns = end_ns - std::min(end_ns, span.start_ns);
  }

  /// An index that names no path still names none.
  [[nodiscard]] std::uint32_t place_of(std::uint32_t path) const noexcept {
    return path < places_.size() ? places_[path] : UINT32_MAX;
  }

  void add(TracePath path) {
    if (path.parent) path.parent = place_of(*path.parent);
    const std::string key = (path.parent ? std::to_string(*path.parent) : "") + '/' + path.name;
    const auto [entry, added] = by_path_.try_emplace(key, static_cast<std::uint32_t>(result_.paths.size()));
    if (added) result_.paths.push_back(std::move(path));
    places_.push_back(entry->second);
  }

  void add(TraceLane lane) {
    const ProcessInfo& process = snapshot_->process;
    if (lane.pid == 0) lane.process = process.label.empty() ? process.name : process.label;
    lane.process.insert(0, host_prefix(process, merged_));
    lane.pid = pids_.of(lane.pid);
    for (TraceCall& call : lane.calls) {
      call.path = place_of(call.path);
      shift(call);
      if (call.from) call.from->at_ns = shifted(call.from->at_ns);
    }
    result_.lanes.push_back(std::move(lane));
  }

  void add(Incident incident) {
    incident.path = place_of(incident.path);
    shift(incident);
    incident.since_ns = shifted(incident.since_ns);
    incident.pid = pids_.of(incident.pid);
    result_.incidents.push_back(std::move(incident));
  }

  const ProcessInfo& merged_;
  const Snapshot* snapshot_ = nullptr;
  Trace result_{.start_ns = UINT64_MAX};
  DistinctPids pids_;
  std::vector<std::uint32_t> places_;                       ///< Of the current snapshot's paths in the result.
  std::unordered_map<std::string, std::uint32_t> by_path_;  ///< By parent and name.
  std::map<std::uint64_t, std::uint64_t> complete_since_;   ///< By class of duration.
};

}  // namespace

std::uint64_t on_merged_timeline(std::uint64_t ns, const Snapshot& snapshot, const ProcessInfo& merged) noexcept {
  if (const std::optional<Trace>& trace = snapshot.trace; trace && trace->end_ns != 0) {
    const double drift_ns =
        static_cast<double>(trace->drift_ns) * static_cast<double>(ns) / static_cast<double>(trace->end_ns);
    ns = drift_ns < 0 ? ns - std::min(ns, saturated(-drift_ns)) : saturating_sum(ns, saturated(drift_ns));
  }
  const ProcessInfo& process = snapshot.process;
  const auto later_ms =
      static_cast<std::uint64_t>(process.started_unix_ms) - static_cast<std::uint64_t>(merged.started_unix_ms);
  if (later_ms > UINT64_MAX / 1'000'000) return UINT64_MAX;
  return saturating_sum(later_ms * 1'000'000 + process.start_fraction_ns - merged.start_fraction_ns, ns);
}

std::optional<Trace> merge_traces(const std::vector<Snapshot>& snapshots, const ProcessInfo& merged) {
  if (std::ranges::none_of(snapshots, [](const Snapshot& one) { return one.trace.has_value(); })) return std::nullopt;
  TraceMerger merger(merged);
  for (const Snapshot& snapshot : snapshots) {
    if (snapshot.trace) merger.add(*snapshot.trace, snapshot);
  }
  return std::move(merger).take();
}

}  // namespace observatory::detail
