#include "collect/sampler.h"

#include <algorithm>
#include <vector>

#include "base/hash_index.h"
#include "base/locks.h"
#include "base/quiet_thread.h"
#include "clock/wall_clock.h"
#include "record/stack_copy.h"
#include "record/thread_clock.h"
#include "record/threads.h"
#include "record/unobserved.h"
#include "registry/problems.h"

namespace observatory::detail {
namespace {

// Pauses are spread evenly over this range, so that work with a period of its own is not always met at one point.
constexpr long shortest_pause_ns = 450'000;
constexpr long pause_spread_ns = 1'000'000;
// It lingers, so that short-lived threads do not each start one, and then ends, so that it keeps no process alive.
constexpr int most_idle_samples = 200;

constinit std::atomic<bool> sampler_runs{false};

bool is_sampled(const ThreadState* thread) noexcept { return (thread->flags & sampled_clock) != 0 && !thread->exited; }

void sample_thread(ThreadState& thread, std::uint64_t elapsed_ns) noexcept {
  const Outgrown::Reading reading(thread.outgrown);
  Block<Frame>& block = *thread.stack.load();
  Frame* frame = innermost_frame(thread, block);
  if (frame == nullptr) return;
  frame->node.read()->sampled_ns += elapsed_ns;
  // A call's start is the first sample that meets it, which is enough to see that it has stalled.
  const Stamp now = peek_stamp(thread).value_or(0);
  Stamp unset = 0;
  while (frame != block.data() && frame->start.compare_exchange_strong(unset, now, std::memory_order_relaxed)) --frame;
}

/// Says whether any thread follows the sampled clock.
bool sample_threads(std::vector<ThreadState*>& threads, std::int64_t& last_ns) {
  const std::lock_guard lock(locks->collector);
  copy_threads(threads);
  std::erase_if(threads, [](const ThreadState* thread) { return !is_sampled(thread); });
  const std::int64_t now_ns = wall_ns();
  for (ThreadState* thread : threads) sample_thread(*thread, ns_between(to_stamp(last_ns), to_stamp(now_ns)));
  last_ns = now_ns;
  return !threads.empty();
}

/// A thread sets its flag and then looks at `sampler_runs`; this does the reverse. So one of them goes on sampling.
bool hand_back_sampling() noexcept {
  sampler_runs = false;
  const std::lock_guard lock(locks->registry);
  return std::ranges::none_of(*all_threads, is_sampled) || sampler_runs.exchange(true);
}

void run_sampler() noexcept {
  this_thread = muted_thread;
  std::vector<ThreadState*> threads;
  std::int64_t last_ns = wall_ns();
  auto random = static_cast<std::uint64_t>(last_ns);
  for (int idle_samples = 0; idle_samples < most_idle_samples || !hand_back_sampling();) {
    random = mix(random, 1);
    const timespec pause{0, shortest_pause_ns + static_cast<long>(random % pause_spread_ns)};
    nanosleep(&pause, nullptr);
    const bool busy = unless_out_of_memory(true, [&] { return sample_threads(threads, last_ns); });
    idle_samples = busy ? 0 : idle_samples + 1;
  }
}

}  // namespace

void ensure_sampler() noexcept {
  if (sampler_runs.exchange(true)) return;
  try {
    start_quiet_thread("obs-sampler", run_sampler).detach();
  } catch (...) {
    sampler_runs = false;
    note(Fault::sampler_failed);
  }
}

void forget_sampler() noexcept { sampler_runs = false; }

}  // namespace observatory::detail
