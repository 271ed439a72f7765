#include "collect/collector.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "clock/wall_clock.h"
#include "collect/metric_list.h"
#include "collect/thread_reader.h"
#include "record/process.h"
#include "record/slowest.h"
#include "record/threads.h"
#include "registry/locks.h"
#include "registry/metric_table.h"
#include "registry/problems.h"

namespace observatory::detail {
namespace {

/// What lasts from one collection to the next. Under the collector lock.
struct Ledger {
  std::uint64_t forks = 0;
  TotalsByPath retired_paths{};
  SeriesTotals retired_series{};
  /// By path id. As with Node::reported_ns, never reporting less than before keeps a sum from falling.
  std::unordered_map<std::uint32_t, std::uint64_t> reported_wait_ns{};
  std::uint64_t reported_elapsed_ns = 0;
  std::shared_ptr<const Snapshot> baseline{};
};

constinit Ledger* the_ledger = nullptr;

Ledger& current_ledger() {
  if (the_ledger == nullptr) the_ledger = new Ledger{process_state.forks};
  if (the_ledger->forks != process_state.forks) *the_ledger = {process_state.forks};
  return *the_ledger;
}

bool has_exited(const ThreadState& thread) noexcept {
  if (thread.exited.load(std::memory_order_acquire)) return true;
  // Signal zero only asks whether the thread is there.
  return thread.outlives_destructors && syscall(SYS_tgkill, getpid(), thread.id, 0) != 0 && errno == ESRCH;
}

/// If memory runs out, nothing has changed and the thread stays on the list.
void retire_thread(Ledger& ledger, ThreadState* thread) {
  TotalsByPath paths;
  read_phases(*thread, paths);
  for (const auto& [id, totals] : paths) ledger.retired_paths[id].make_room_for(totals);
  ledger.retired_series.make_room_for(*thread);

  for (auto& [id, totals] : paths) ledger.retired_paths[id].absorb(std::move(totals));
  ledger.retired_series.add_thread(*thread);
  {
    const std::lock_guard lock(locks->registry);
    std::erase(*all_threads, thread);
  }
  delete thread;
}

/// Gives the threads that are still there.
std::vector<ThreadState*> retire_threads(Ledger& ledger) {
  std::vector<ThreadState*> threads;
  copy_threads(threads);
  std::erase_if(threads, [&](ThreadState* thread) {
    const bool exited = has_exited(*thread);
    if (exited) retire_thread(ledger, thread);
    return exited;
  });
  return threads;
}

/// Turns the balances of suspended tasks into wait time and open calls.
void settle_waits(Ledger& ledger, TotalsByPath& paths, std::int64_t now_ns) {
  for (auto& [id, totals] : paths) {
    const bool lost = path_by_id(id).wait_lost;
    // A resumption can be read without its suspension, so either sum may be below zero for a moment.
    const auto wait_ns =
        static_cast<std::int64_t>(totals.wait.moments_ns + totals.wait.tasks * static_cast<std::uint64_t>(now_ns));
    if (wait_ns > 0 && !lost && !totals.wait_unread) {
      std::uint64_t& reported_ns = ledger.reported_wait_ns[id];
      reported_ns = std::max(reported_ns, static_cast<std::uint64_t>(wait_ns));
    }
    const auto reported = ledger.reported_wait_ns.find(id);
    totals.wait_ns = reported == ledger.reported_wait_ns.end() ? 0 : reported->second;
    if (static_cast<std::int64_t>(totals.suspended_calls) > 0 && !lost) totals.open += totals.suspended_calls;
  }
}

ThreadReading thread_reading(const ThreadState& thread, std::vector<OpenPhase> stack) {
  const std::lock_guard lock(locks->registry);
  return {{thread.id, std::string(thread.name ? thread.name->view() : ""), std::move(stack)}, thread.named_by_host};
}

Collected collect_from(Ledger& ledger, const std::vector<ThreadState*>& threads) {
  Collected all{ledger.retired_paths, ledger.retired_series, {}, 0, process_state.resets, ledger.baseline, {}};
  const std::int64_t now_ns = wall_ns();
  for (ThreadState* thread : threads) {
    all.threads.push_back(thread_reading(*thread, read_phases(*thread, all.paths)));
    all.series.add_thread(*thread);
  }
  // Taken last, so that no thread's time exceeds it.
  all.elapsed_ns = ledger.reported_elapsed_ns = std::max(ledger.reported_elapsed_ns, process_age_ns());
  settle_waits(ledger, all.paths, now_ns);
  for (const auto& path : all.paths) {
    for (const auto& [slot, amount] : path.second.counters) all.series.add_to_counter(series_slots[slot].key, amount);
  }
  return all;
}

}  // namespace

Collected collect(std::optional<std::uint64_t> only_thread) {
  const std::lock_guard lock(locks->collector);
  Ledger& ledger = current_ledger();
  const std::vector<ThreadState*> threads = retire_threads(ledger);
  Collected all = collect_from(ledger, threads);
  if (!only_thread) return all;

  all.paths.clear();
  all.threads.clear();
  const auto found = std::ranges::find(threads, *only_thread, &ThreadState::id);
  if (found == threads.end()) return all;
  all.threads.push_back(thread_reading(**found, read_phases(**found, all.paths)));
  all.elapsed_ns = ledger.reported_elapsed_ns = std::max(ledger.reported_elapsed_ns, process_age_ns());
  if (all.baseline) all.thread_baseline = (*found)->baseline;
  return all;
}

void move_baseline() {
  const std::lock_guard lock(locks->collector);
  Ledger& ledger = current_ledger();
  // Threads hear first, so that a maximum since the reset misses no call that the baseline lacks.
  ++process_state.resets;
  announce_settings();
  for (auto& path : ledger.retired_paths) path.second.recent = {};
  forget_slowest();

  const std::vector<ThreadState*> threads = retire_threads(ledger);
  const Collected all = collect_from(ledger, threads);
  auto baseline = std::make_shared<Snapshot>();
  baseline->elapsed_ns = all.elapsed_ns;
  baseline->phases = build_tree(rows_of(all.paths), &PathTotals::ever);
  baseline->metrics = list_metrics(all.series, {});
  baseline->problems = list_problems();
  ledger.baseline = std::move(baseline);
  for (ThreadState* thread : threads) {
    TotalsByPath paths;
    read_phases(*thread, paths);
    thread->baseline = build_tree(rows_of(paths), &PathTotals::ever);
  }
}

void retire_exited_threads() noexcept {
  const std::unique_lock lock(locks->collector, std::try_to_lock);
  if (lock) try_allocating([] { retire_threads(current_ledger()); });
}

}  // namespace observatory::detail
