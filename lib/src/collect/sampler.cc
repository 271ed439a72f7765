#include "collect/sampler.h"

#include <unordered_map>

#include "clock/wall_clock.h"
#include "collect/per_process.h"
#include "collect/stack_copy.h"
#include "record/thread_clock.h"
#include "record/thread_list.h"

namespace observatory::detail {
namespace {

using NsByPath = std::unordered_map<std::uint32_t, std::uint64_t>;

struct Samples {
  NsByPath all;
  std::uint64_t cost_ns = 0;
  std::unordered_map<std::uint64_t, NsByPath> by_thread;  // By serial.
};

// Under the retired lock.
constinit PerProcess<Samples> samples;

void sample_thread(ThreadState& thread, std::uint64_t elapsed_ns) {
  const DeferredReclaimer::ReadGuard guard(thread.reclaimer);
  Block<Frame>& block = *thread.stack.load();
  Frame* frame = innermost_frame(thread, block);
  if (frame == nullptr) return;
  const std::uint32_t path = frame->node.read()->path->id;
  samples.get().by_thread[thread.serial][path] += elapsed_ns;
  samples.get().all[path] += elapsed_ns;
  // A call's start is the first sample that meets it, which is enough to see that it has stalled.
  const std::uint64_t now = peek_stamp(thread).value_or(Stamp()).bits;
  std::uint64_t unset = 0;
  while (frame != block.data() && frame->start.compare_exchange_strong(unset, now, std::memory_order_relaxed)) --frame;
}

}  // namespace

bool sample_threads(std::int64_t& last_ns) {
  const std::lock_guard lock(locks->retired);
  const std::int64_t now_ns = wall_ns();
  const std::uint64_t elapsed_ns = ns_between(Stamp::at(std::exchange(last_ns, now_ns)), Stamp::at(now_ns));
  bool any = false;
  for (const ThreadRef& thread : all_threads.copy()) {
    if (!follows_sampled_clock(*thread)) continue;
    sample_thread(*thread, elapsed_ns);
    any = true;
  }
  return any;
}

void add_samples(const ThreadState* only_thread, TotalsByPath& totals) {
  const std::lock_guard lock(locks->retired);
  const Samples& taken = samples.get();
  const auto add = [&](const NsByPath& paths) {
    for (const auto& [path, ns] : paths) totals[path][measure::self_ns] += ns;
  };
  if (only_thread == nullptr) return add(taken.all);
  if (const auto found = taken.by_thread.find(only_thread->serial); found != taken.by_thread.end()) add(found->second);
}

void add_sampler_cost(std::uint64_t cpu_ns) {
  const std::lock_guard lock(locks->retired);
  samples.get().cost_ns += cpu_ns;
}

std::uint64_t sampler_cost_ns() {
  const std::lock_guard lock(locks->retired);
  return samples.get().cost_ns;
}

void forget_samples_of(const ThreadState& thread) { samples.get().by_thread.erase(thread.serial); }

}  // namespace observatory::detail
