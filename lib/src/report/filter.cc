#include "report/filter.h"

#include <observatory/report.h>

#include <algorithm>
#include <iterator>
#include <memory>
#include <utility>

#include "record/unobserved.h"

namespace observatory {
namespace {

// Taking each piece between two stars at its first occurrence is always right, so nothing backtracks.
bool name_matches(std::string_view name, std::string_view filter) noexcept {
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

std::vector<PhaseStats> matching_phases(const std::vector<PhaseStats>& phases, std::string_view filter) {
  std::vector<PhaseStats> kept;
  for (const PhaseStats& phase : phases) {
    if (name_matches(phase.name, filter)) {
      kept.push_back(phase);
    } else if (auto children = matching_phases(phase.children, filter); !children.empty()) {
      // Field by field, since copying the subtree at each level would be quadratic in the depth.
      kept.push_back({phase.name, phase.calls, phase.open, phase.total_ns, phase.self_ns, phase.wait_ns,
                      phase.budget_ns, phase.over_budget_calls, phase.overflow, phase.duration, phase.memory,
                      phase.counters, std::move(children)});
    }
  }
  return kept;
}

template <class Named>
std::vector<Named> matching_entries(const std::vector<Named>& entries, std::string_view filter) {
  std::vector<Named> kept;
  std::copy_if(entries.begin(), entries.end(), std::back_inserter(kept),
               [filter](const Named& entry) { return name_matches(entry.name, filter); });
  return kept;
}

}  // namespace

Snapshot detail::keep_matching(const Snapshot& snapshot, std::string_view filter) {
  return {.process = snapshot.process,
          .clock = snapshot.clock,
          .taken_unix_ms = snapshot.taken_unix_ms,
          .elapsed_ns = snapshot.elapsed_ns,
          .resets = snapshot.resets,
          .phase_cost_ns = snapshot.phase_cost_ns,
          .phases = matching_phases(snapshot.phases, filter),
          .metrics = matching_entries(snapshot.metrics, filter),
          .threads = snapshot.threads,
          .slowest = matching_entries(snapshot.slowest, filter),
          .problems = snapshot.problems};
}

Snapshot filtered(const Snapshot& snapshot, std::string_view filter) noexcept {
  const detail::Unobserved unobserved;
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
