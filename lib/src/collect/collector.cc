#include "collect/collector.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/locks.h"
#include "clock/wall_clock.h"
#include "collect/metric_list.h"
#include "collect/thread_reader.h"
#include "collect/waits.h"
#include "record/process.h"
#include "record/slowest.h"
#include "record/threads.h"
#include "registry/metric_table.h"
#include "registry/problems.h"

namespace observatory::detail {
namespace {

/// What lasts from one collection to the next. Under the collector lock.
struct Ledger {
  std::uint64_t forks = 0;
  Ledger* parents = nullptr;  // Never used or freed, since fork() may have met it in the middle of a change.
  TotalsByPath retired_paths{};
  SeriesTotals retired_series{};
  Waits waits{};
  ReportedSums reported_sums{};
  std::int64_t reported_elapsed_ns = 0;
  std::shared_ptr<const Snapshot> baseline{};
};

constinit Ledger* the_ledger = nullptr;

Ledger& current_ledger() {
  if (the_ledger == nullptr || the_ledger->forks != process_state.forks) {
    the_ledger = new Ledger{process_state.forks, the_ledger};
  }
  return *the_ledger;
}

/// A thread that records after its last destructor, as one can inside free(), ends without telling us.
enum class Silent { suspects, all };

bool has_exited(const ThreadState& thread, Silent probed) noexcept {
  if (thread.exited.load(std::memory_order_acquire)) return true;
  if (probed == Silent::suspects && !thread.outlives_destructors) return false;
  // Signal zero only asks whether the thread is there. A child that no fork handler ran in has stale ids.
  const pid_t pid = process_state.pid;
  return syscall(SYS_tgkill, pid, thread.id, 0) != 0 && errno == ESRCH && getpid() == pid;
}

/// Taken after the threads are read, so that none's time exceeds it. A clock that steps back moves the start too.
std::uint64_t take_elapsed_ns(Ledger& ledger) noexcept {
  const std::int64_t elapsed_ns = wall_ns() - process_state.started_ns;
  if (elapsed_ns < ledger.reported_elapsed_ns) process_state.started_ns -= ledger.reported_elapsed_ns - elapsed_ns;
  ledger.reported_elapsed_ns = std::max(ledger.reported_elapsed_ns, elapsed_ns);
  return static_cast<std::uint64_t>(ledger.reported_elapsed_ns);
}

/// If memory runs out, nothing has changed and the thread stays on the list.
void retire_thread(Ledger& ledger, ThreadState* thread) {
  TotalsByPath paths;
  read_phases(*thread, paths);
  for (const auto& [id, totals] : paths) ledger.retired_paths[id].make_room_for(totals);
  ledger.retired_series.make_room_for(*thread);
  ledger.waits.make_room_for(*thread);

  for (auto& [id, totals] : paths) ledger.retired_paths[id].absorb(std::move(totals));
  ledger.retired_series.add_thread(*thread);
  ledger.waits.retire(*thread);
  {
    const std::lock_guard lock(locks->registry);
    std::erase(*all_threads, thread);
  }
  delete thread;
}

/// Gives the threads that are still there.
std::vector<ThreadState*> retire_threads(Ledger& ledger, Silent probed = Silent::all) {
  std::vector<ThreadState*> threads;
  copy_threads(threads);
  std::erase_if(threads, [&](ThreadState* thread) {
    const bool exited = has_exited(*thread, probed);
    if (exited) retire_thread(ledger, thread);
    return exited;
  });
  return threads;
}

ThreadReading thread_reading(const ThreadState& thread, std::vector<OpenPhase> stack) {
  const std::lock_guard lock(locks->registry);
  return {{thread.id, std::string(thread.name ? thread.name->view() : ""), std::move(stack)}, thread.named_by_host};
}

Collected collect_from(Ledger& ledger, const std::vector<ThreadState*>& threads) {
  Collected all{ledger.retired_paths, ledger.retired_series, {}, 0, process_state.resets, ledger.baseline, {}};
  for (ThreadState* thread : threads) {
    all.threads.push_back(thread_reading(*thread, read_phases(*thread, all.paths)));
    all.series.add_thread(*thread);
  }
  ledger.waits.settle(all.paths);
  all.elapsed_ns = take_elapsed_ns(ledger);
  all.series.steady_sums(ledger.reported_sums);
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
  all.elapsed_ns = take_elapsed_ns(ledger);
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
  if (lock) try_allocating([] { retire_threads(current_ledger(), Silent::suspects); });
}

}  // namespace observatory::detail
