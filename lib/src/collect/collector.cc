#include "collect/collector.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/locks.h"
#include "features/captures/slowest.h"
#include "recorder/clock/wall_clock.h"
#include "features/metrics/metric_list.h"
#include "collect/overhead.h"
#include "collect/packed_totals.h"
#include "recorder/per_process.h"
#include "collect/retired.h"
#include "features/sampled_clock/sampler.h"
#include "collect/thread_reader.h"
#include "features/tasks/waits.h"
#include "features/functions/function_trees.h"
#include "model/saturation.h"
#include "recorder/process_state.h"
#include "recorder/thread_clock.h"
#include "recorder/threads.h"
#include "recorder/registry/metric_table.h"
#include "recorder/registry/problems.h"

namespace observatory::detail {
namespace {

/// The highest times reported for each path. A writer can be descheduled between reading the clock and storing, so a
/// reader may credit a phase with time that ends up in another. Never reporting less than before keeps totals from
/// falling.
class HighWaterMarks {
 public:
  void apply(TotalsByPath& paths) {
    for (auto& [id, totals] : paths) {
      std::array<Wide, figures.size()>& marks = marks_[id];
      // The two parts of self time rise only as far as it has room for them.
      Wide room_ns = std::max(marks[0], totals[measure::self_ns]) - marks[first_part] - marks[first_part + 1];
      for (std::size_t i = 0; i < figures.size(); ++i) {
        Wide rise = totals[*figures[i]] - std::min(totals[*figures[i]], marks[i]);
        if (i >= first_part) room_ns -= rise = std::min(rise, room_ns);
        totals[*figures[i]] = marks[i] += rise;
      }
    }
  }

 private:
  static constexpr std::array figures{&measure::self_ns, &measure::wait_ns, &measure::duration_sum_ns,
                                      &measure::blocked_ns, &measure::preempted_ns};
  static constexpr std::size_t first_part = 3;

  std::unordered_map<std::uint32_t, std::array<Wide, figures.size()>> marks_;
};

/// For how much of the process's life a switch has been on.
class TimeSwitchedOn {
 public:
  /// `is_on` has held since the last call.
  std::uint64_t until(std::uint64_t elapsed_ns, bool is_on) noexcept {
    if (is_on) on_ns_ += elapsed_ns - counted_ns_;
    counted_ns_ = elapsed_ns;
    return on_ns_;
  }

 private:
  std::uint64_t on_ns_ = 0;
  std::uint64_t counted_ns_ = 0;
};

/// What the collector remembers of one live thread.
struct ThreadHistory {
  PackedTotals baseline;  // At the last reset().
  Wide baseline_overhead_ns = 0;
  HighWaterMarks reported;  // Only if it has been asked for alone.
};

/// What lasts from one collection to the next.
struct CollectorState {
  HighWaterMarks reported;
  OverheadEstimate overhead;
  ReportedSums reported_sums;
  std::int64_t reported_elapsed_ns = 0;
  TimeSwitchedOn cpu_profiled;
  TimeSwitchedOn functions_profiled;
  std::uint64_t cpu_ns = 0;  // It stands still under a manual clock.
  std::shared_ptr<const Snapshot> baseline;
  std::unordered_map<std::uint64_t, ThreadHistory> threads;  // By serial.
};

// Under the collector lock.
constinit PerProcess<CollectorState> collector_state;

/// Called after the threads are read, so that none's time exceeds it.
void take_elapsed_time(CollectorState& state, Collected& all) noexcept {
  const std::int64_t elapsed_ns = wall_ns() - process_state.started_ns;
  state.reported_elapsed_ns = std::max(state.reported_elapsed_ns, elapsed_ns);
  all.elapsed_ns = static_cast<std::uint64_t>(state.reported_elapsed_ns);
  all.cpu_profiled_ns = state.cpu_profiled.until(all.elapsed_ns, process_state.profiles_cpu);
  all.functions_profiled_ns = state.functions_profiled.until(all.elapsed_ns, process_state.profiles_functions);
}

void forget_exited_threads(CollectorState& state, const std::vector<ThreadRef>& threads) {
  if (state.threads.empty()) return;
  std::unordered_set<std::uint64_t> live;
  for (const ThreadRef& thread : threads) live.insert(thread->serial);
  std::erase_if(state.threads, [&](const auto& entry) { return !live.contains(entry.first); });
}

ThreadReading read_thread(ThreadState& thread, TotalsByPath& paths) {
  return {thread.id, ThreadName::of(thread), read_phases(thread, paths)};
}

/// Fills in `all`, and gives the threads that it read.
std::vector<ThreadRef> collect_all(CollectorState& state, Collected& all, bool lists_threads) {
  recover_from_clock_steps();
  // In a snapshot that lists no thread, one that has vanished looks like an idle one, so it can wait its turn.
  lists_threads ? retire_vanished_threads() : retire_some_vanished_threads();
  std::vector<ThreadRef> threads = split_threads([&](const RetiredTotals& retired) {
    all.paths = retired.paths;
    all.series = retired.series;
  });
  forget_exited_threads(state, threads);
  all.resets = process_state.resets;
  all.baseline = state.baseline;
  for (const ThreadRef& thread : threads) {
    if (lists_threads) {
      all.threads.push_back(read_thread(*thread, all.paths));
    } else {
      read_phases(*thread, all.paths);
    }
    all.series.add_thread(*thread);
  }
  add_samples(nullptr, all.paths);
  add_waits(all.paths);
  state.reported.apply(all.paths);
  take_elapsed_time(state, all);
  all.overhead_ns = state.overhead.apply(all.paths) + sampler_cost_ns();
  if (!clock_is_manual())
    state.cpu_ns = static_cast<std::uint64_t>(read_clock_ns(CLOCK_PROCESS_CPUTIME_ID).value_or(0));
  all.cpu_ns = state.cpu_ns;
  all.series.keep_sums_monotonic(state.reported_sums);
  for (const auto& path : all.paths) {
    for (const auto& [slot, amount] : path.second.counters) all.series.add_to_counter(series_slots[slot].key, amount);
  }
  return threads;
}

}  // namespace

Collected collect(const SnapshotOptions& options) {
  const std::lock_guard lock(locks->collector);
  CollectorState& state = collector_state.get();
  Collected all;
  const std::vector<ThreadRef> threads = collect_all(state, all, options.threads);
  if (!options.thread) return all;

  all.paths.clear();
  all.threads.clear();
  if (all.baseline) {
    all.thread_baseline = {.elapsed_ns = all.baseline->elapsed_ns,
                           .cpu_ns = all.baseline->cpu_ns,
                           .cpu_profiled_ns = all.baseline->cpu_profiled_ns};
  }
  const auto found = std::ranges::find(threads, *options.thread, &ThreadState::id);
  if (found == threads.end()) return all;
  ThreadState& thread = **found;
  all.threads.push_back(read_thread(thread, all.paths));
  add_samples(&thread, all.paths);
  ThreadHistory& history = state.threads[thread.serial];
  history.reported.apply(all.paths);
  take_elapsed_time(state, all);
  all.overhead_ns = OverheadEstimate().apply(all.paths);
  if (all.baseline) {
    const Collected then{.paths = history.baseline.unpack(),
                         .elapsed_ns = saturated(all.baseline->elapsed_ns),
                         .overhead_ns = history.baseline_overhead_ns,
                         .cpu_ns = saturated(all.baseline->cpu_ns),
                         .cpu_profiled_ns = saturated(all.baseline->cpu_profiled_ns)};
    all.thread_baseline.phases = build_tree(rows_of(then.paths), &PathTotals::ever);
    fill_times(all.thread_baseline, then);
  }
  return all;
}

void fill_times(Snapshot& snapshot, const Collected& all) {
  const auto root = all.paths.find(root_path.id);
  snapshot.elapsed_ns = all.elapsed_ns;
  snapshot.outside_ns = root == all.paths.end() ? 0 : root->second[measure::self_ns];
  snapshot.overhead_ns = all.overhead_ns;
  snapshot.cpu_ns = all.cpu_ns;
  snapshot.cpu_profiled_ns = all.cpu_profiled_ns;
  snapshot.functions_profiled_ns = all.functions_profiled_ns;
}

void switch_profiling(Profiling in_force) {
  const std::lock_guard lock(locks->collector);
  Collected until_now;
  take_elapsed_time(collector_state.get(), until_now);
  process_state.profiles_cpu = in_force.cpu;
  process_state.profiles_functions = in_force.functions;
}

void move_baseline(const CallbackValues& counters) {
  const FunctionsByPath functions = read_functions();
  const std::lock_guard lock(locks->collector);
  CollectorState& state = collector_state.get();
  // Threads hear first, so that a maximum since the reset misses no call that the baseline lacks.
  ++process_state.resets;
  request_from_all_threads(settings_changed);
  {
    const std::lock_guard retired_lock(locks->retired);
    for (auto& path : retired_totals().paths) path.second.recent = {};
  }
  forget_slowest();

  Collected all;
  const std::vector<ThreadRef> threads = collect_all(state, all, true);
  auto baseline = std::make_shared<Snapshot>();
  fill_times(*baseline, all);
  baseline->phases = build_tree(rows_of(all.paths), &PathTotals::ever);
  attach_functions(*baseline, functions);
  baseline->metrics = list_metrics(all.series, counters);
  baseline->problems = list_problems();
  state.baseline = std::move(baseline);
  for (const ThreadRef& thread : threads) {
    TotalsByPath paths;
    read_phases(*thread, paths);
    add_samples(thread.get(), paths);
    ThreadHistory& history = state.threads[thread->serial];
    history.baseline_overhead_ns = OverheadEstimate().apply(paths);
    history.baseline = PackedTotals(paths);
  }
}

}  // namespace observatory::detail
