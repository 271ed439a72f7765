#include "model/filter.h"

#include <observatory/report.h>

#include <memory>
#include <vector>

#include "base/recorder_hooks.h"
#include "model/trace_selection.h"

namespace observatory {
namespace {

using detail::name_matches;

void drop_unmatched_phases(std::vector<PhaseStats>& phases, std::string_view filter) {
  for (PhaseStats& phase : phases) {
    if (!name_matches(phase.name, filter)) drop_unmatched_phases(phase.children, filter);
  }
  std::erase_if(phases, [filter](const PhaseStats& phase) {
    return phase.children.empty() && !name_matches(phase.name, filter);
  });
}

}  // namespace

// A greedy glob match: each piece between two stars takes its first occurrence, so nothing backtracks.
bool detail::name_matches(std::string_view name, std::string_view filter) noexcept {
  constexpr std::size_t none = std::string_view::npos;
  std::size_t star = filter.find('*');
  if (star == none) return name.find(filter) != none;
  if (!name.starts_with(filter.substr(0, star))) return false;
  name.remove_prefix(star);
  filter.remove_prefix(star + 1);
  while ((star = filter.find('*')) != none) {
    const std::size_t found = name.find(filter.substr(0, star));
    if (found == none) return false;
    name.remove_prefix(found + star);
    filter.remove_prefix(star + 1);
  }
  return name.ends_with(filter);
}

Snapshot detail::keep_matching(Snapshot snapshot, std::string_view filter) {
  const auto unmatched = [filter](const auto& entry) { return !name_matches(entry.name, filter); };
  drop_unmatched_phases(snapshot.phases, filter);
  snapshot.outside_functions.clear();
  snapshot.outside_waits.clear();
  snapshot.outside_heap.reset();
  std::erase_if(snapshot.metrics, unmatched);
  std::erase_if(snapshot.slowest, unmatched);
  if (snapshot.trace) {
    std::vector<bool> matches;
    for (const TracePath& path : snapshot.trace->paths) matches.push_back(name_matches(path.name, filter));
    keep_trace_paths(*snapshot.trace, matches);
  }
  return snapshot;
}

Snapshot filtered(const Snapshot& snapshot, std::string_view filter) noexcept {
  const detail::SuppressRecordingIfLinked suppress;
  try {
    Snapshot kept = detail::keep_matching(snapshot, filter);
    if (snapshot.since_start) {
      kept.since_start = std::make_shared<const Snapshot>(detail::keep_matching(*snapshot.since_start, filter));
    }
    return kept;
  } catch (...) {
    return {};
  }
}

}  // namespace observatory
