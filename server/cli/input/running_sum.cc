#include "input/running_sum.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "format/quantity.h"
#include "input/function_limit.h"
#include "model/duration_bins.h"
#include "model/measures.h"
#include "model/phase_ids.h"
#include "model/trace_selection.h"
#include "model/trace_times.h"
#include "process/snapshot_check.h"

namespace observatory::cli {
namespace {

/// In rows and series. Fewer are not worth a merge of their own.
constexpr std::size_t smallest_fold = 2000;

std::size_t rows_in(const std::vector<PhaseStats>& phases) noexcept {
  std::size_t rows = phases.size();
  for (const PhaseStats& phase : phases) rows += phase.counters.size() + rows_in(phase.children);
  return rows;
}

std::size_t calls_in(const Trace& trace) noexcept {
  std::size_t calls = 0;
  for (const TraceLane& lane : trace.lanes) calls += lane.calls.size();
  return calls;
}

/// Roughly what a merge costs for it, given its number of functions.
std::size_t size_of(const Snapshot& snapshot, std::size_t functions) noexcept {
  std::size_t size = 1 + rows_in(snapshot.phases) + functions + snapshot.threads.size() + snapshot.problems.size();
  for (const AbruptEnd& end : snapshot.abrupt_ends) size += 1 + end.threads.size();
  for (const Metric& metric : snapshot.metrics) size += 1 + metric.series.size();
  for (const SlowestRuns& list : snapshot.slowest) {
    for (const auto* runs : {&list.runs, &list.recent}) {
      for (const SlowRun& run : *runs) size += 1 + rows_in(run.phases);
    }
  }
  if (!snapshot.trace) return size;
  const Trace& trace = *snapshot.trace;
  return size + trace.paths.size() + trace.lanes.size() + trace.incidents.size() + calls_in(trace);
}

/// Keeps the `limit` items that rank highest, and says how many it dropped.
template <class Item, class Rank>
std::size_t keep_highest(std::vector<Item>& items, std::size_t limit, Rank rank) {
  if (items.size() <= limit) return 0;
  const std::size_t dropped = items.size() - limit;
  std::ranges::stable_sort(items, std::greater(), rank);
  items.resize(limit);
  return dropped;
}

/// Orders the processes' rows by their elapsed time. Namesakes are numbered in that order, and not by an id or by when
/// they started, so that the rows of two builds match.
void rank_rows(Snapshot& sum) {
  std::ranges::stable_sort(sum.phases, std::greater(), [](const PhaseStats& row) {
    return std::pair(detail::measure::duration_sum_ns.value(row), row.total_ns);
  });
  std::unordered_set<std::string> taken;
  std::unordered_map<std::string, std::size_t> namesakes;
  std::unordered_map<std::string, std::string> renamed;
  for (PhaseStats& row : sum.phases) {
    const std::string stem = row.name.substr(0, row.name.rfind(" #"));
    std::string name = stem;
    while (!taken.insert(name).second) name = stem + " #" + std::to_string(++namesakes[stem] + 1);
    renamed[std::exchange(row.name, name)] = name;
  }
  for (SlowestRuns& list : sum.slowest) {
    for (auto* runs : {&list.runs, &list.recent}) {
      for (SlowRun& run : *runs) {
        if (!run.path.empty() && renamed.contains(run.path[0])) run.path[0] = renamed[run.path[0]];
      }
    }
  }
  if (sum.trace) {
    for (TracePath& path : sum.trace->paths) {
      if (!path.parent && renamed.contains(path.name)) path.name = renamed[path.name];
    }
  }
  detail::assign_phase_ids(sum.phases);
}

/// So that a call's path is that of its row in the tree.
void put_paths_under(const std::string& row, Trace& trace) {
  for (TracePath& path : trace.paths) path.parent = path.parent ? *path.parent + 1 : 0;
  trace.paths.insert(trace.paths.begin(), {row});
  for (TraceLane& lane : trace.lanes) {
    for (TraceCall& call : lane.calls) ++call.path;
  }
  for (Incident& incident : trace.incidents) ++incident.path;
}

}  // namespace

void RunningSum::add(Snapshot snapshot) {
  if (by_process_ && !snapshot.phases.empty()) put_under_own_row(snapshot);
  const std::size_t functions = count_functions(snapshot);
  raise_limits_for(snapshot, functions);
  added_size_ += size_of(snapshot, functions);
  parts_.push_back(std::move(snapshot));
  // A fold copies the sum, so it waits until as much has been added.
  if (added_size_ >= std::max(sum_size_, smallest_fold)) fold();
}

void RunningSum::raise_limits_for(const Snapshot& snapshot, std::size_t functions) {
  limits_.functions = std::max(limits_.functions, functions);
  limits_.list = std::max({limits_.list, snapshot.threads.size(), snapshot.abrupt_ends.size()});
  for (const Metric& metric : snapshot.metrics) {
    if (metric.type == MetricType::gauge) limits_.list = std::max(limits_.list, metric.series.size());
  }
  if (!snapshot.trace) return;
  limits_.list = std::max(limits_.list, snapshot.trace->incidents.size());
  limits_.trace_calls = std::max(limits_.trace_calls, calls_in(*snapshot.trace));
}

void RunningSum::put_under_own_row(Snapshot& snapshot) {
  const ProcessInfo& process = snapshot.process;
  // Until rank_rows(), a number keeps it apart from its namesakes.
  PhaseStats row{.name = (process.label.empty() ? process.name : process.label) + " #" + std::to_string(++rows_),
                 .calls = 1};
  const std::uint64_t elapsed_ns = snapshot.wall_ns != 0 ? snapshot.wall_ns : detail::saturated(snapshot.elapsed_ns);
  row.duration = {.sum_ns = static_cast<double>(elapsed_ns),
                  .max_ns = elapsed_ns,
                  .buckets = {{detail::bin_le_ns(detail::bin_of(elapsed_ns)), 1}}};
  detail::summarize(*row.duration);
  for (const detail::Measure* inclusive :
       {&detail::measure::total_ns, &detail::measure::allocated_bytes, &detail::measure::freed_bytes}) {
    double sum = 0;
    for (const PhaseStats& phase : snapshot.phases) sum += inclusive->value(phase);
    if (sum != 0) inclusive->field.set(row, sum);
  }
  for (SlowestRuns& list : snapshot.slowest) {
    for (auto* runs : {&list.runs, &list.recent}) {
      for (SlowRun& run : *runs) run.path.insert(run.path.begin(), row.name);
    }
  }
  if (snapshot.trace) put_paths_under(row.name, *snapshot.trace);
  row.children = std::exchange(snapshot.phases, {});
  snapshot.phases.push_back(std::move(row));
}

void RunningSum::fold() {
  Snapshot sum = parts_.size() == 1 ? std::move(parts_[0]) : server_detail::throw_if_failed(merge(parts_));
  left_out_ += keep_highest(sum.threads, limits_.list, [](const ThreadStats& thread) { return thread.stack.size(); });
  if (sum.abrupt_ends.size() > limits_.list) {
    sum.omitted_abrupt_ends = detail::saturating_sum(sum.omitted_abrupt_ends, sum.abrupt_ends.size() - limits_.list);
    sum.abrupt_ends.resize(limits_.list);
  }
  for (Metric& metric : sum.metrics) {
    if (metric.type != MetricType::gauge) continue;
    left_out_ += keep_highest(metric.series, limits_.list,
                              [](const Series& series) { return std::isnan(series.value) ? -HUGE_VAL : series.value; });
  }
  functions_left_out_ += keep_costliest_functions(sum, limits_.functions);
  if (sum.trace) limit_trace(*sum.trace);
  sum_size_ = size_of(sum, count_functions(sum));
  added_size_ = 0;
  parts_.clear();
  parts_.push_back(std::move(sum));
}

void RunningSum::limit_trace(Trace& trace) {
  left_out_ += keep_highest(trace.incidents, limits_.list, detail::end_ns_of<Incident>);
  const std::size_t calls = calls_in(trace);
  const std::optional<std::uint64_t> cut_ns = detail::keep_longest_calls(trace, limits_.trace_calls);
  if (!cut_ns) return;
  calls_left_out_ += calls - limits_.trace_calls;
  longest_left_out_ns_ = std::max(longest_left_out_ns_, *cut_ns);
}

Snapshot RunningSum::take() && {
  if (parts_.empty()) return {};
  fold();
  Snapshot& sum = parts_[0];
  if (left_out_ != 0) {
    sum.problems.push_back(
        {"merge_limit", left_out_,
         "Only " + std::to_string(limits_.list) +
             " threads, incidents and highest series of each gauge are listed. Every sum is whole."});
  }
  if (functions_left_out_ != 0) {
    sum.problems.push_back(
        {"merge_function_limit", functions_left_out_,
         "Only the " + std::to_string(limits_.functions) +
             " costliest functions are listed. The others are summed as (overflow) under their callers."});
  }
  if (calls_left_out_ != 0) {
    sum.problems.push_back({"merge_trace_limit", calls_left_out_,
                            "The trace has only the " + std::to_string(limits_.trace_calls) +
                                " longest calls, and lacks some of up to " + detail::scaled_time(longest_left_out_ns_) +
                                ". Every sum is whole."});
  }
  if (by_process_) rank_rows(sum);
  return std::move(sum);
}

}  // namespace observatory::cli
