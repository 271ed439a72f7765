#include "collect/collector.h"

#include <algorithm>
#include <cstddef>
#include <mutex>
#include <span>
#include <unordered_map>

#include "collect/prefetch.h"
#include "collect/reported_totals.h"
#include "collect/retired.h"
#include "collect/thread_reader.h"
#include "model/tree_walk.h"
#include "recorder/hooks.h"
#include "recorder/per_process.h"
#include "recorder/thread_clock.h"
#include "recorder/thread_list.h"
#include "recorder/threads.h"

namespace observatory::detail {
namespace {

/// Everything at the last reset().
struct Baseline {
  Snapshot process;
  std::unordered_map<std::uint64_t, Snapshot> threads;  // By serial.
  Snapshot later_thread;
};

/// What lasts from one collection to the next.
struct CollectorState {
  ReportedTotals reported;
  std::unordered_map<std::uint64_t, ReportedTotals> reported_alone;  // By serial, of threads that were asked for.
  std::uint64_t elapsed_ns = 0;
  std::uint64_t cpu_ns = 0;  // It stands still under a manual clock.
  std::shared_ptr<const Baseline> baseline;
};

// Under the collector lock.
constinit PerProcess<CollectorState> collector_state;

void read_thread(ThreadState& thread, bool is_listed, Collection& all) {
  if (is_listed) all.threads.push_back({thread.id, ThreadName::of(thread), {}});
  read_phases(thread, all.paths, is_listed ? &all.threads.back().stack : nullptr);
}

/// `all` must have no paths.
void read_thread_alone(ThreadState& thread, bool is_listed, ReportedTotals& reported, Collection& all) {
  read_thread(thread, is_listed, all);
  for_each_feature(&Feature::complete_thread, thread, all.paths);
  all.times.overhead_ns = reported.apply(all.paths);
}

/// Fills in `all`, and gives the threads that it read.
std::vector<ThreadRef> collect_all(CollectorState& state, const FeatureReaders& readers, bool lists_threads,
                                   Collection& all) {
  recover_from_clock_steps();
  // In a snapshot that lists no thread, one that has vanished looks like an idle one, so it can wait its turn.
  lists_threads ? retire_vanished_threads() : retire_some_vanished_threads();
  std::vector<ThreadRef> threads = split_threads([&] { all.paths = retired_paths(); });
  for (std::size_t i = 0; i < threads.size(); ++i) {
    if (i % threads_per_prefetch == 0) prefetch_threads(std::span(threads).subspan(i));
    read_thread(*threads[i], lists_threads, all);
  }

  // After the threads, so that none's time exceeds it.
  state.elapsed_ns = std::max(state.elapsed_ns, process_age_ns());
  if (!clock_is_manual()) state.cpu_ns = process_state.cpu_ns_since_start();
  all.times.elapsed_ns = static_cast<double>(state.elapsed_ns);
  all.times.cpu_ns = static_cast<double>(state.cpu_ns);
  all.times.resets = process_state.resets;
  for (const auto& reader : readers) reader->complete(all);
  all.times.overhead_ns += state.reported.apply(all.paths);
  return threads;
}

/// Leaves `all` with no paths, and the times that any one thread shares with its process.
void forget_paths(Collection& all) noexcept {
  all.paths = {};
  all.threads.clear();
  all.times.overhead_ns = 0;
}

}  // namespace

Collection collect(const SnapshotOptions& options, const FeatureReaders& readers) {
  const std::lock_guard lock(locks->collector);
  CollectorState& state = collector_state.get();
  Collection all;
  const std::vector<ThreadRef> threads = collect_all(state, readers, options.threads, all);
  const std::shared_ptr<const Baseline> baseline = state.baseline;
  if (baseline) all.baseline = all.times_baseline = {baseline, &baseline->process};
  if (!options.thread) return all;

  forget_paths(all);
  if (baseline) all.times_baseline = {baseline, &baseline->later_thread};
  std::erase_if(state.reported_alone,
                [&](const auto& entry) { return std::ranges::count(threads, entry.first, &ThreadState::serial) == 0; });
  const auto found = std::ranges::find(threads, *options.thread, &ThreadState::id);
  if (found == threads.end()) return all;
  ThreadState& thread = **found;
  read_thread_alone(thread, true, state.reported_alone[thread.serial], all);
  state.elapsed_ns = std::max(state.elapsed_ns, process_age_ns());
  all.times.elapsed_ns = static_cast<double>(state.elapsed_ns);
  if (baseline && baseline->threads.contains(thread.serial))
    all.times_baseline = {baseline, &baseline->threads.at(thread.serial)};
  return all;
}

Snapshot snapshot_of(const Collected& all, const std::vector<TreeRow>& rows) {
  Snapshot snapshot = copy_of(all.times);
  const auto root = all.paths.find(root_path.id);
  if (root != all.paths.end()) snapshot.outside_ns = static_cast<double>(root->second[measure::self_ns]);
  snapshot.phases = build_tree(rows);
  return snapshot;
}

void move_baseline(const FeatureReaders& readers) {
  const std::lock_guard lock(locks->collector);
  CollectorState& state = collector_state.get();
  // Threads hear first, so that a maximum since the reset misses no call that the baseline lacks.
  ++process_state.resets;
  request_from_all_threads(settings_changed);
  {
    const std::lock_guard retired_lock(locks->retired);
    for (auto& path : retired_paths()) path.second.recent = {};
  }
  for_each_feature(&Feature::reset);

  Collection all;
  const std::vector<ThreadRef> threads = collect_all(state, readers, false, all);
  auto baseline = std::make_shared<Baseline>();
  baseline->process = snapshot_of(all, rows_of(all.paths));
  for (const auto& reader : readers) reader->fill_sums(baseline->process);
  baseline->process.problems = list_problems();
  runtime_hooks.note_baseline(baseline->process);
  forget_paths(all);
  baseline->later_thread = snapshot_of(all, rows_of(all.paths));
  for (const ThreadRef& thread : threads) {
    forget_paths(all);
    ReportedTotals nothing_reported;
    read_thread_alone(*thread, false, nothing_reported, all);
    baseline->threads[thread->serial] = snapshot_of(all, rows_of(all.paths));
  }
  state.baseline = std::move(baseline);
}

}  // namespace observatory::detail
