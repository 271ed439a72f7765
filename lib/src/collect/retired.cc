#include "collect/retired.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "recorder/per_process.h"
#include "features/sampled_clock/sampler.h"
#include "collect/thread_reader.h"
#include "features/functions/sample_timers.h"
#include "recorder/registry/problems.h"

namespace observatory::detail {
namespace {

// More than one, so that a host whose every thread vanishes has them retired faster than they come.
constexpr int threads_probed_per_exit = 4;
constexpr std::size_t threads_probed_per_turn = 256;

constinit PerProcess<RetiredTotals> retired_state;

/// If memory runs out, nothing has changed and the thread stays on the list.
void retire(ThreadState& thread) {
  const std::uint64_t resets = process_state.resets;
  TotalsByPath paths;
  read_phases(thread, paths);
  WaitsByPath waits;
  read_waits(thread, waits);

  ThreadRef freed_after_unlocking;
  const std::lock_guard lock(locks->retired);
  if (!thread.listed) return;
  RetiredTotals& totals = retired_state.get();
  for (const auto& [id, path] : paths) totals.paths[id].make_room_for(path);
  for (const auto& wait : waits) totals.waits.try_emplace(wait.first);
  totals.series.make_room_for(thread);
  forget_samples_of(thread);

  for (auto& [id, path] : paths) {
    if (resets != process_state.resets) path.recent = {};
    totals.paths[id].absorb(std::move(path));
  }
  for (const auto& [id, wait] : waits) totals.waits[id] += wait;
  totals.series.add_thread(thread);
  freed_after_unlocking = all_threads.remove(thread);
  stop_sample_timer(thread);
}

}  // namespace

bool has_exited(const ThreadState& thread) noexcept {
  // Acquire pairs with the release in on_thread_exit().
  if (thread.exited.load(std::memory_order_acquire)) return true;
  // Signal zero only asks whether the thread is there. A child that no fork handler ran in has stale ids.
  const pid_t pid = process_state.pid;
  return syscall(SYS_tgkill, pid, thread.id, 0) != 0 && errno == ESRCH && getpid() == pid;
}

RetiredTotals& retired_totals() { return retired_state.get(); }

void retire_calling_thread(ThreadState& thread) noexcept {
  try_allocating([&] {
    retire(thread);
    for (int i = 0; i < threads_probed_per_exit; ++i) {
      const ThreadRef other = all_threads.next_in_rotation();
      if (other && other->attached_during_exit && has_exited(*other)) retire(*other);
    }
  });
}

void retire_vanished_threads() {
  for (const ThreadRef& thread : all_threads.copy()) {
    if (has_exited(*thread)) retire(*thread);
  }
}

void retire_some_vanished_threads() {
  for (std::size_t left = std::min(all_threads.size(), threads_probed_per_turn); left > 0; --left) {
    const ThreadRef thread = all_threads.next_in_rotation();
    if (thread && has_exited(*thread)) retire(*thread);
  }
}

}  // namespace observatory::detail
