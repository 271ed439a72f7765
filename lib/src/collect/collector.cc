#include "collect/collector.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/locks.h"
#include "capture/slowest.h"
#include "clock/wall_clock.h"
#include "collect/metric_list.h"
#include "collect/per_process.h"
#include "collect/retired.h"
#include "collect/sampler.h"
#include "collect/thread_reader.h"
#include "collect/waits.h"
#include "record/process_state.h"
#include "record/threads.h"
#include "registry/metric_table.h"
#include "registry/problems.h"

namespace observatory::detail {
namespace {

/// The highest times reported for each path. A writer can be descheduled between reading the clock and storing, so a
/// reader may credit a phase with time that ends up in another. Never reporting less than before keeps totals from
/// falling.
class HighWaterMarks {
 public:
  void apply(TotalsByPath& paths) {
    for (auto& [id, totals] : paths) {
      Marks& marks = marks_[id];
      totals.self_ns = marks.self_ns = std::max(marks.self_ns, totals.self_ns);
      totals.wait_ns = marks.wait_ns = std::max(marks.wait_ns, totals.wait_ns);
    }
  }

 private:
  struct Marks {
    std::uint64_t self_ns = 0;
    std::uint64_t wait_ns = 0;
  };

  std::unordered_map<std::uint32_t, Marks> marks_;
};

/// When a snapshot first met an open call, in wall time.
struct FirstSeen {
  Token token;
  std::int64_t wall_ns;
};

/// What the collector remembers of one live thread.
struct ThreadHistory {
  std::vector<PhaseStats> baseline;   // Its phases at the last reset().
  HighWaterMarks reported;            // Only if it has been asked for alone.
  std::vector<FirstSeen> first_seen;  // Only while it follows its CPU time.
};

/// What lasts from one collection to the next.
struct CollectorState {
  HighWaterMarks reported;
  ReportedSums reported_sums;
  std::int64_t reported_elapsed_ns = 0;
  std::shared_ptr<const Snapshot> baseline;
  std::unordered_map<std::uint64_t, ThreadHistory> threads;  // By serial.
};

// Under the collector lock.
constinit PerProcess<CollectorState> collector_state;

/// Taken after the threads are read, so that none's time exceeds it. A clock that steps back moves the start too.
std::uint64_t take_elapsed_ns(CollectorState& state) noexcept {
  const std::int64_t elapsed_ns = wall_ns() - process_state.started_ns;
  if (elapsed_ns < state.reported_elapsed_ns) process_state.started_ns -= state.reported_elapsed_ns - elapsed_ns;
  state.reported_elapsed_ns = std::max(state.reported_elapsed_ns, elapsed_ns);
  return static_cast<std::uint64_t>(state.reported_elapsed_ns);
}

void forget_exited_threads(CollectorState& state, const std::vector<ThreadRef>& threads) {
  if (state.threads.empty()) return;
  std::unordered_set<std::uint64_t> live;
  for (const ThreadRef& thread : threads) live.insert(thread->serial);
  std::erase_if(state.threads, [&](const auto& entry) { return !live.contains(entry.first); });
}

/// A thread that hangs uses no CPU time, so on that clock a stall shows by how long snapshots have met the call.
std::vector<OpenPhase> describe_stack(CollectorState& state, const ThreadState& thread,
                                      const std::vector<OpenCall>& calls) {
  const bool follows_cpu = thread.clock.get().source() == ThreadSource::cpu;
  std::vector<FirstSeen> first_seen;
  std::vector<OpenPhase> stack;
  for (const OpenCall& call : calls) {
    const std::uint64_t budget_ns = call.name->budget_ns.load(std::memory_order_relaxed);
    std::uint64_t seen_ns = 0;
    if (follows_cpu && budget_ns != 0) {
      const std::vector<FirstSeen>& earlier = state.threads[thread.serial].first_seen;
      const auto known = std::ranges::find(earlier, call.token, &FirstSeen::token);
      const std::int64_t now_ns = wall_ns();
      first_seen.push_back({call.token, known == earlier.end() ? now_ns : known->wall_ns});
      seen_ns = ns_between(Stamp::at(first_seen.back().wall_ns), Stamp::at(now_ns));
    }
    const bool stalled = budget_ns != 0 && std::max(call.open_ns, seen_ns) > budget_ns;
    stack.push_back({std::string(call.name->text), call.open_ns, stalled});
  }
  if (follows_cpu) state.threads[thread.serial].first_seen = std::move(first_seen);
  return stack;
}

ThreadReading read_thread(CollectorState& state, ThreadState& thread, TotalsByPath& paths) {
  std::vector<OpenPhase> stack = describe_stack(state, thread, read_phases(thread, paths));
  const std::lock_guard lock(locks->registry);
  return {{thread.id, std::string(thread.name ? thread.name->view() : ""), std::move(stack)}, thread.named_by_host};
}

/// Fills in `all`, and gives the threads that it read.
std::vector<ThreadRef> collect_all(CollectorState& state, Collected& all) {
  retire_vanished_threads();
  std::vector<ThreadRef> threads = split_threads([&](const RetiredTotals& retired) {
    all.paths = retired.paths;
    all.series = retired.series;
  });
  forget_exited_threads(state, threads);
  all.resets = process_state.resets;
  all.baseline = state.baseline;
  for (const ThreadRef& thread : threads) {
    all.threads.push_back(read_thread(state, *thread, all.paths));
    all.series.add_thread(*thread);
  }
  add_samples(nullptr, all.paths);
  add_waits(all.paths);
  state.reported.apply(all.paths);
  all.elapsed_ns = take_elapsed_ns(state);
  all.series.keep_sums_monotonic(state.reported_sums);
  for (const auto& path : all.paths) {
    for (const auto& [slot, amount] : path.second.counters) all.series.add_to_counter(series_slots[slot].key, amount);
  }
  return threads;
}

}  // namespace

Collected collect(std::optional<std::uint64_t> only_thread) {
  const std::lock_guard lock(locks->collector);
  CollectorState& state = collector_state.get();
  Collected all;
  const std::vector<ThreadRef> threads = collect_all(state, all);
  if (!only_thread) return all;

  all.paths.clear();
  all.threads.clear();
  const auto found = std::ranges::find(threads, *only_thread, &ThreadState::id);
  if (found == threads.end()) return all;
  ThreadState& thread = **found;
  all.threads.push_back(read_thread(state, thread, all.paths));
  add_samples(&thread, all.paths);
  ThreadHistory& history = state.threads[thread.serial];
  history.reported.apply(all.paths);
  all.elapsed_ns = take_elapsed_ns(state);
  all.thread_baseline = history.baseline;
  return all;
}

void move_baseline() {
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
  const std::vector<ThreadRef> threads = collect_all(state, all);
  auto baseline = std::make_shared<Snapshot>();
  baseline->elapsed_ns = all.elapsed_ns;
  baseline->phases = build_tree(rows_of(all.paths), &PathTotals::ever);
  baseline->metrics = list_metrics(all.series, {});
  baseline->problems = list_problems();
  state.baseline = std::move(baseline);
  for (const ThreadRef& thread : threads) {
    TotalsByPath paths;
    read_phases(*thread, paths);
    add_samples(thread.get(), paths);
    state.threads[thread->serial].baseline = build_tree(rows_of(paths), &PathTotals::ever);
  }
}

}  // namespace observatory::detail
