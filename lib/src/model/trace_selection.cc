#include "model/trace_selection.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "model/trace_times.h"

namespace observatory::detail {
namespace {

template <class Unwanted>
void erase_calls_and_incidents(Trace& trace, Unwanted unwanted) {
  for (TraceLane& lane : trace.lanes) std::erase_if(lane.calls, unwanted);
  std::erase_if(trace.lanes, [](const TraceLane& lane) { return lane.calls.empty(); });
  std::erase_if(trace.incidents, unwanted);
}

bool is_open(const TraceCall& call) noexcept { return call.open; }
bool is_open(const Incident& /*incident*/) noexcept { return false; }

std::vector<bool> with_relatives(const std::vector<TracePath>& paths, std::vector<bool> marked) {
  const auto has_parent = [&](std::size_t i) { return paths[i].parent && *paths[i].parent < i; };
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (has_parent(i) && marked[*paths[i].parent]) marked[i] = true;
  }
  for (std::size_t i = paths.size(); i-- > 0;) {
    if (has_parent(i) && marked[i]) marked[*paths[i].parent] = true;
  }
  return marked;
}

}  // namespace

void keep_trace_since(Trace& trace, std::uint64_t from_ns) {
  trace.start_ns = std::max(trace.start_ns, std::min(from_ns, trace.end_ns));
  erase_calls_and_incidents(
      trace, [&](const auto& span) { return !is_open(span) && span.start_ns < from_ns && end_ns_of(span) <= from_ns; });
}

std::optional<std::uint64_t> keep_longest_calls(Trace& trace, std::size_t limit) {
  std::vector<std::uint64_t> durations;
  for (const TraceLane& lane : trace.lanes) {
    for (const TraceCall& call : lane.calls) durations.push_back(call.duration_ns);
  }
  if (durations.size() <= limit) return std::nullopt;
  const auto first_dropped = durations.begin() + static_cast<std::ptrdiff_t>(limit);
  std::ranges::nth_element(durations, first_dropped, std::greater());
  const std::uint64_t cut_ns = *first_dropped;
  // Of equal calls the first are kept, so a parent is kept before its child.
  auto ties_kept = std::count(durations.begin(), first_dropped, cut_ns);
  for (TraceLane& lane : trace.lanes) {
    std::vector<TraceCall> kept;
    for (TraceCall& call : lane.calls) {
      if (call.duration_ns > cut_ns || (call.duration_ns == cut_ns && ties_kept-- > 0)) kept.push_back(std::move(call));
    }
    lane.calls = std::move(kept);
  }
  std::erase_if(trace.lanes, [](const TraceLane& lane) { return lane.calls.empty(); });
  for (TraceCoverage& one : trace.coverage) {
    if (one.min_duration_ns <= cut_ns) one.since_ns = trace.end_ns;
  }
  return cut_ns;
}

void keep_trace_paths(Trace& trace, const std::vector<bool>& matches) {
  const std::vector<bool> kept = with_relatives(trace.paths, matches);
  erase_calls_and_incidents(trace, [&](const auto& span) { return span.path >= kept.size() || !kept[span.path]; });
  std::vector<std::uint32_t> places(kept.size());
  std::vector<TracePath> paths;
  for (std::size_t i = 0; i < kept.size(); ++i) {
    if (!kept[i]) continue;
    places[i] = static_cast<std::uint32_t>(paths.size());
    TracePath& path = paths.emplace_back(std::move(trace.paths[i]));
    if (path.parent && *path.parent < i) path.parent = places[*path.parent];
  }
  trace.paths = std::move(paths);
  for (TraceLane& lane : trace.lanes) {
    for (TraceCall& call : lane.calls) call.path = places[call.path];
  }
  for (Incident& incident : trace.incidents) incident.path = places[incident.path];
}

}  // namespace observatory::detail
