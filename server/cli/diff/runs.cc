#include "diff/runs.h"

#include <algorithm>

#include "input/ending.h"
#include "model/filter.h"
#include "model/functions.h"
#include "model/measures.h"
#include "terminal/messages.h"

namespace observatory::cli {
namespace {

/// For a measure that includes the children's.
double without_children(const detail::Measure& measure, const PhaseStats& phase) noexcept {
  double rest = measure.value(phase);
  for (const PhaseStats& child : phase.children) rest -= measure.value(child);
  return std::max(rest, 0.0);
}

double amount_in(const PhaseStats& phase, Quantity quantity, const Snapshot& run) noexcept {
  if (quantity == Quantity::live_bytes) return detail::measure::heap_live_bytes.value(phase);
  if (quantity == Quantity::bytes && run.heap_profiled_ns != 0)
    return detail::measure::heap_allocated_bytes.value(phase);
  if (quantity == Quantity::bytes) return without_children(detail::measure::allocated_bytes, phase);
  if (quantity == Quantity::computing) return run.clock == "cpu" ? phase.self_ns : phase.computing_ns;
  return phase.self_ns + without_children(detail::measure::wait_ns, phase);
}

}  // namespace

Runs::Runs(RunSelection selection) : selection_(std::move(selection)), paths_{{{std::string(detail::outside_name)}}} {}

void Runs::add(Side side, const Snapshot& run) {
  if (count(side) == most_per_side) {
    throw Failure(side == Side::before ? "--before" : "--after",
                  "It has over the limit of " + counted(most_per_side, "run") + '.');
  }
  const bool has_failed = !failure_of(run.process).empty();
  failed_ += has_failed ? 1 : 0;
  // Such a run took an unknown time, and not none.
  if (has_failed && run.phases.empty()) return;
  if (selection_.quantity == Quantity::bytes) {
    const bool has_heap = run.heap_profiled_ns != 0;
    if (has_heap && count(Side::before) + count(Side::after) == 0) {
      by_live_bytes_.emplace_back(RunSelection{Quantity::live_bytes, selection_.filter, selection_.outside});
    }
    if (has_heap == by_live_bytes_.empty()) {
      throw Failure("--memory", "The heap was sampled in some runs and not in others. Record all of them alike.");
    }
    if (has_heap) by_live_bytes_.front().add(side, run);
  }
  double in_phases = add_level(side, run, run.phases, 0, selection_.filter.empty());
  if (selection_.outside && selection_.filter.empty() && is_bytes(selection_.quantity)) {
    const double bytes = amount_in({.heap = run.outside_heap}, selection_.quantity, run);
    add_figures(side, paths_[0], bytes, 0, {});
    in_phases += bytes;
  } else if (selection_.outside && selection_.filter.empty()) {
    // Only phases are split, but the process's CPU time says how much else was computed.
    const bool is_split = selection_.quantity == Quantity::computing && run.clock != "cpu";
    const double rest_ns = run.cpu_ns - in_phases - idle_amount_in_newest(side);
    const double outside_ns = is_split ? std::clamp(rest_ns, 0.0, run.outside_ns) : run.outside_ns;
    add_figures(side, paths_[0], outside_ns, 0, run.outside_functions);
  }
  has_phases_[side] = has_phases_[side] || in_phases != 0;
  has_functions_ = has_functions_ && run.functions_profiled_ns != 0;
  spans_ns_[side].push_back(run.wall_ns != 0 ? static_cast<double>(run.wall_ns) : run.elapsed_ns);
}

double Runs::add_level(Side side, const Snapshot& run, const std::vector<PhaseStats>& phases, std::size_t parent,
                       bool selected) {
  double sum = 0;
  for (const PhaseStats& phase : phases) {
    const auto [entry, added] = places_.try_emplace({parent, phase.name}, paths_.size());
    const std::size_t place = entry->second;
    if (added) {
      Path path = parent == 0 ? Path() : paths_[parent].path;
      path.push_back(phase.name);
      paths_.push_back({std::move(path), parent});
    }
    const bool counts = selected || detail::name_matches(phase.name, selection_.filter);
    PathRuns& path = paths_[place];
    if (phase.idle && !is_bytes(selection_.quantity)) {
      if (!path.is_idle()) path = {.path = std::move(path.path), .parent = parent, .idle_runs = std::move(path.runs)};
      path.is_marked_idle[side] = true;
    }
    const double amount = amount_in(phase, selection_.quantity, run);
    if (counts && path.is_idle()) {
      path.idle_runs[side].push_back({count(side), amount});
    } else if (counts) {
      add_figures(side, path, amount, static_cast<double>(phase.calls) + phase.open, phase.functions);
      sum += amount;
    }
    sum += add_level(side, run, phase.children, place, counts);
  }
  return sum;
}

double Runs::idle_amount_in_newest(Side side) const noexcept {
  double sum = 0;
  for (const PathRuns& path : paths_) {
    const std::vector<PathFigures>& runs = path.idle_runs[side];
    if (!runs.empty() && runs.back().run == count(side)) sum += runs.back().amount;
  }
  return sum;
}

void Runs::add_figures(Side side, PathRuns& path, double amount, double calls,
                       const std::vector<FunctionStats>& functions) {
  if (amount != 0 || calls != 0) path.runs[side].push_back({count(side), amount, calls});
  for (const FunctionStats& function : detail::flat_functions(functions)) {
    path.functions_ns[function.name][side] += static_cast<double>(function.cpu_ns);
  }
}

}  // namespace observatory::cli
