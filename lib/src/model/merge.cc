// merge(), and the parts of it that are not phases, metrics or traces.
#include <observatory/snapshot.h>

#include <algorithm>
#include <functional>
#include <new>
#include <tuple>

#include "base/recorder_hooks.h"
#include "model/functions.h"
#include "model/heap.h"
#include "model/merge_metrics.h"
#include "model/merge_phases.h"
#include "model/merge_traces.h"
#include "model/process_times.h"
#include "model/saturation.h"
#include "model/waits.h"

namespace observatory {
namespace detail {
namespace {

constexpr std::size_t merged_runs_kept = 10;

/// Slowest first. Of equal runs the one met first stays ahead.
class RunRanking {
 public:
  void offer(const std::vector<SlowRun>& runs, const Snapshot& snapshot) {
    const auto duration_ns = [](const Entry& entry) { return entry.run->duration_ns; };
    for (const SlowRun& run : runs) {
      kept_.insert(std::ranges::upper_bound(kept_, run.duration_ns, std::greater(), duration_ns), {&run, &snapshot});
      if (kept_.size() > merged_runs_kept) kept_.pop_back();
    }
  }

  [[nodiscard]] std::vector<SlowRun> runs(const ProcessInfo& merged) const {
    std::vector<SlowRun> copies;
    copies.reserve(kept_.size());
    for (const Entry& entry : kept_) {
      SlowRun& run = copies.emplace_back(*entry.run);
      if (run.start_ns) run.start_ns = on_merged_timeline(*run.start_ns, *entry.snapshot, merged);
    }
    return copies;
  }

 private:
  struct Entry {
    const SlowRun* run;
    const Snapshot* snapshot;
  };

  std::vector<Entry> kept_;
};

std::vector<SlowestRuns> merge_slowest(const std::vector<Snapshot>& snapshots, const ProcessInfo& process) {
  std::vector<SlowestRuns> merged;
  std::unordered_map<std::string_view, std::pair<RunRanking, RunRanking>> by_name;
  for (const Snapshot& snapshot : snapshots) {
    for (const SlowestRuns& list : snapshot.slowest) {
      const auto [entry, added] = by_name.try_emplace(list.name);
      if (added) merged.push_back({list.name});
      entry->second.first.offer(list.runs, snapshot);
      entry->second.second.offer(list.recent, snapshot);
    }
  }
  for (SlowestRuns& list : merged) {
    list.runs = by_name[list.name].first.runs(process);
    list.recent = by_name[list.name].second.runs(process);
  }
  return merged;
}

std::string merge_clocks(const std::vector<Snapshot>& snapshots, MergeProblems& problems) {
  const auto is_wall = [](std::string_view clock) { return clock == "tsc" || clock == "steady"; };
  std::string first;
  bool sampled = false;
  for (const Snapshot& snapshot : snapshots) {
    // A snapshot that failed has no clock and no times.
    if (first.empty()) first = snapshot.clock;
    sampled = sampled || snapshot.clock == "sampled";
    if (snapshot.clock.empty() || snapshot.clock == first || (is_wall(first) && is_wall(snapshot.clock))) continue;
    problems.add_conflict("Times of the " + first + " clock and of the " + snapshot.clock +
                          " clock are summed, although they measure differently. Record with one clock.");
  }
  // A sum with an estimate in it is an estimate, and reports label it by this name.
  return sampled ? "sampled" : first;
}

double calls_in_tree(const std::vector<PhaseStats>& phases) noexcept {
  double calls = 0;
  for (const PhaseStats& phase : phases) {
    calls += static_cast<double>(phase.calls) + calls_in_tree(phase.children);
  }
  return calls;
}

/// Weighted by calls, so that the result's overhead is the sum of the snapshots' own.
double mean_phase_cost_ns(const std::vector<Snapshot>& snapshots) noexcept {
  double all_calls = 0;
  double cost_ns = 0;
  for (const Snapshot& snapshot : snapshots) {
    const double calls = calls_in_tree(snapshot.phases);
    all_calls += calls;
    cost_ns += calls * snapshot.phase_cost_ns;
  }
  return all_calls == 0 ? snapshots.front().phase_cost_ns : cost_ns / all_calls;
}

ProcessInfo merge_processes(const std::vector<Snapshot>& snapshots) {
  const auto start_of = [](const ProcessInfo& one) { return std::pair(one.started_unix_ms, one.start_fraction_ns); };
  ProcessInfo merged = snapshots.front().process;
  merged.pid = 0;
  for (const Snapshot& snapshot : snapshots) {
    if (snapshot.process.name != merged.name) merged.name = "(several)";
    if (snapshot.process.host != merged.host) merged.host.clear();
    if (snapshot.process.label != merged.label) merged.label.clear();
    std::tie(merged.started_unix_ms, merged.start_fraction_ns) = std::min(start_of(merged), start_of(snapshot.process));
    // A failure stands for the whole.
    merged.ended = std::max(merged.ended, snapshot.process.ended);
    if (merged.exit_status.value_or(0) == 0)
      merged.exit_status = std::max(merged.exit_status, snapshot.process.exit_status);
    if (!merged.signal) merged.signal = snapshot.process.signal;
  }
  return merged;
}

/// Each span ends when its snapshot was taken, which is known to the millisecond.
std::uint64_t wall_span_ns(const std::vector<Snapshot>& snapshots, std::int64_t end_unix_ms) noexcept {
  double span_ns = 0;
  for (const Snapshot& snapshot : snapshots) {
    if (snapshot.clock.empty()) continue;
    const double later_ms = static_cast<double>(end_unix_ms) - static_cast<double>(snapshot.taken_unix_ms);
    const double own_ns = snapshot.wall_ns != 0 ? static_cast<double>(snapshot.wall_ns) : snapshot.elapsed_ns;
    span_ns = std::max(span_ns, own_ns + later_ms * 1e6);
  }
  return saturated(span_ns);
}

Snapshot merge_several(const std::vector<Snapshot>& snapshots) {
  Snapshot merged{.process = merge_processes(snapshots), .taken_unix_ms = snapshots.front().taken_unix_ms};
  MergeProblems problems;
  for (const Snapshot& snapshot : snapshots) {
    merged.taken_unix_ms = std::max(merged.taken_unix_ms, snapshot.taken_unix_ms);
    for (const ProcessTime& time : process_times) merged.*time.member += snapshot.*time.member;
    add_functions(merged.outside_functions, snapshot.outside_functions);
    add_waits(merged.outside_waits, snapshot.outside_waits);
    add_heap(merged.outside_heap, snapshot.outside_heap);
    // A process whose heap was never sampled is missed for all its life.
    merged.heap_missed_ns =
        std::max(merged.heap_missed_ns, snapshot.heap_profiled_ns == 0 ? snapshot.elapsed_ns : snapshot.heap_missed_ns);
    merged.instances = saturating_sum(merged.instances, snapshot.instances);
    merged.resets = saturating_sum(merged.resets, snapshot.resets);
    merged.threads.insert(merged.threads.end(), snapshot.threads.begin(), snapshot.threads.end());
    merged.abrupt_ends.insert(merged.abrupt_ends.end(), snapshot.abrupt_ends.begin(), snapshot.abrupt_ends.end());
    merged.omitted_abrupt_ends = saturating_sum(merged.omitted_abrupt_ends, snapshot.omitted_abrupt_ends);
    for (const Problem& problem : snapshot.problems) problems.add(problem);
  }
  if (merged.heap_profiled_ns == 0) merged.heap_missed_ns = 0;
  std::ranges::stable_sort(merged.abrupt_ends, std::greater(), [](const AbruptEnd& end) {
    return std::pair(!end.threads.empty(), end.last_recorded_unix_ms);
  });
  merged.wall_ns = wall_span_ns(snapshots, merged.taken_unix_ms);
  merged.clock = merge_clocks(snapshots, problems);
  merged.phase_cost_ns = mean_phase_cost_ns(snapshots);
  merged.phases = merge_phases(snapshots, problems);
  merged.metrics = merge_metrics(snapshots, merged.process, problems);
  merged.slowest = merge_slowest(snapshots, merged.process);
  merged.trace = merge_traces(snapshots, merged.process);
  merged.problems = std::move(problems).take();
  return merged;
}

}  // namespace
}  // namespace detail

Snapshot merge(const std::vector<Snapshot>& snapshots) noexcept {
  try {
    if (snapshots.empty()) return {};
    return snapshots.size() == 1 ? snapshots.front() : detail::merge_several(snapshots);
  } catch (const std::bad_alloc&) {
    detail::recorder_hooks().record_out_of_memory();
    return {};
  }
}

}  // namespace observatory
