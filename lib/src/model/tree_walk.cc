// Each copy names every member in a structured binding, so that it stops compiling when one is added.
#include "model/tree_walk.h"

#include <tuple>
#include <utility>

namespace observatory {
namespace detail {
namespace {

PhaseStats without_children(const PhaseStats& phase) {
  const auto& [name, calls, open, total_ns, self_ns, wait_ns, budget_ns, over_budget_calls, overflow, duration, memory,
               counters, children, id, overhead_ns, incomplete, blocked_ns, preempted_ns, functions, computing_ns,
               waits, heap, idle] = phase;
  return {name,       calls,        open,      total_ns,     self_ns, wait_ns, budget_ns,   over_budget_calls,
          overflow,   duration,     memory,    counters,     {},      id,      overhead_ns, incomplete,
          blocked_ns, preempted_ns, functions, computing_ns, waits,   heap,    idle};
}

std::vector<SlowRun> copy_runs(const std::vector<SlowRun>& runs) {
  std::vector<SlowRun> copies;
  copies.reserve(runs.size());
  for (const SlowRun& run : runs) copies.push_back(copy_of(run));
  return copies;
}

std::vector<SlowestRuns> copy_slowest(const std::vector<SlowestRuns>& slowest) {
  std::vector<SlowestRuns> copies;
  copies.reserve(slowest.size());
  for (const auto& [name, runs, recent] : slowest) copies.push_back({name, copy_runs(runs), copy_runs(recent)});
  return copies;
}

}  // namespace

std::vector<PhaseStats> copy_of(const std::vector<PhaseStats>& phases) {
  // It allocates only what it keeps, which count_as_live() relies on. So it has no stack of its own, and finds its
  // place again from the top: a list is complete once its last phase has all its descendants.
  std::vector<PhaseStats> top;
  top.reserve(phases.size());
  for (;;) {
    const std::vector<PhaseStats>* from = &phases;
    std::vector<PhaseStats>* to = &top;
    const std::vector<PhaseStats>* deepest_from = nullptr;
    std::vector<PhaseStats>* deepest_to = nullptr;
    for (;; from = &(*from)[to->size() - 1].children, to = &to->back().children) {
      if (to->size() < from->size()) std::tie(deepest_from, deepest_to) = std::pair(from, to);
      if (to->empty()) break;
    }
    if (deepest_to == nullptr) return top;
    for (from = deepest_from, to = deepest_to; to->size() < from->size();) {
      const PhaseStats& next = (*from)[to->size()];
      to->push_back(without_children(next));
      if (next.children.empty()) continue;
      from = &next.children;
      to = &to->back().children;
      to->reserve(from->size());
    }
  }
}

SlowRun copy_of(const SlowRun& run) {
  const auto& [detail, duration_ns, ended_unix_ms, thread, path, phases, ended_ns, start_ns, omitted_calls] = run;
  return {detail, duration_ns, ended_unix_ms, thread, path, copy_of(phases), ended_ns, start_ns, omitted_calls};
}

Snapshot copy_of(const Snapshot& snapshot) {
  const auto& [process, clock, taken_unix_ms, elapsed_ns, resets, phase_cost_ns, phases, metrics, threads, slowest,
               problems, since_start, outside_ns, overhead_ns, cpu_ns, trace, cpu_profiled_ns, functions_profiled_ns,
               outside_functions, wall_ns, instances, waits_profiled_ns, heap_profiled_ns, heap_missed_ns,
               outside_waits, outside_heap, abrupt_ends, omitted_abrupt_ends, unmarked_cpu_ns] = snapshot;
  return {process,
          clock,
          taken_unix_ms,
          elapsed_ns,
          resets,
          phase_cost_ns,
          copy_of(phases),
          metrics,
          threads,
          copy_slowest(slowest),
          problems,
          since_start,
          outside_ns,
          overhead_ns,
          cpu_ns,
          trace,
          cpu_profiled_ns,
          functions_profiled_ns,
          outside_functions,
          wall_ns,
          instances,
          waits_profiled_ns,
          heap_profiled_ns,
          heap_missed_ns,
          outside_waits,
          outside_heap,
          abrupt_ends,
          omitted_abrupt_ends,
          unmarked_cpu_ns};
}

}  // namespace detail

PhaseList::PhaseList(std::vector<PhaseStats> phases) noexcept : vector(std::move(phases)) {}

PhaseList::~PhaseList() {
  while (!empty()) {
    PhaseList* list = this;
    while (!list->back().children.empty()) list = &list->back().children;
    while (!list->empty() && list->back().children.empty()) list->pop_back();
  }
}

}  // namespace observatory
