// A thread that stays in one path is parked: its time runs on, but the sampler stops looking at it. Before that it is
// left a request, which it acts on at its next transition, and that wakes it. So a sample costs time only for the
// threads that are active, and charges what looking at all of them would.
#include "features/sampled_clock/sampler.h"

#include <algorithm>
#include <bit>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "recorder/clock/wall_clock.h"
#include "recorder/per_process.h"
#include "recorder/stack_copy.h"
#include "recorder/thread_clock.h"
#include "recorder/thread_list.h"
#include "features/sampled_clock/wake_ups.h"

namespace observatory::detail {
namespace {

using NsByPath = std::unordered_map<std::uint32_t, std::uint64_t>;

// Counted in samples that find the same path. Those between the two see a transition that was under way.
constexpr int samples_before_request = 16;
constexpr int samples_before_parking = 20;
// A thread that is descheduled inside a transition for all of that time finishes it unannounced. If it then makes no
// other, only these looks find its path.
constexpr int parked_looks_per_sample = 2;

constexpr std::uint32_t no_path = UINT32_MAX;

/// The path that the thread is in, or `no_path` if it follows another clock. Nothing while its stack is moving.
std::optional<std::uint32_t> look_at(ThreadState& thread) noexcept {
  if (!follows_sampled_clock(thread)) return no_path;
  const DeferredReclaimer::ReadGuard guard(thread.reclaimer);
  Block<Frame>& block = *thread.stack.load();
  Frame* frame = innermost_frame(thread, block);
  if (frame == nullptr) return std::nullopt;
  const std::uint32_t path = frame->node.read()->path->id;
  if (frame == block.data() || frame->started()) return path;
  // A call's start is the first sample that meets it, which is enough to see that it has stalled.
  const std::uint64_t now = peek_stamp(thread).value_or(Stamp()).bits;
  std::uint64_t unset = 0;
  while (frame != block.data() && frame->start.compare_exchange_strong(unset, now, std::memory_order_relaxed)) --frame;
  return path;
}

/// Threads: under the retired lock, which also keeps each listed thread's state allocated.
class Samples {
 public:
  bool take(std::uint64_t elapsed_ns) {
    admit_new_threads();
    wake_ups.take([&](std::uint64_t slot) {
      for (auto next = threads_.lower_bound(key_of(slot)); next != threads_.end(); ++next) {
        if (next->second.thread->serial % (1U << WakeUps::slot_bits) != slot) break;
        wake(next->second);
      }
    });
    for (Watched* watched : awake_) sample(*watched);
    // Only now, so that running out of memory above leaves no parked thread among these.
    for (Watched* watched : awake_) ++watched->same_samples;
    std::erase_if(awake_, [](const Watched* watched) { return watched->is_parked(); });
    for (int i = 0; i < parked_looks_per_sample && !threads_.empty(); ++i) {
      if (rotation_ == threads_.end()) rotation_ = threads_.begin();
      Watched& watched = (rotation_++)->second;
      if (watched.is_parked() && look_at(*watched.thread) != watched.path) wake(watched);
    }
    sampled_ns_ += elapsed_ns;
    return following_ != 0;
  }

  void add_to(const ThreadState* only_thread, TotalsByPath& totals) {
    const auto add = [&](const NsByPath& paths) {
      for (const auto& [path, ns] : paths) totals[path][measure::self_ns] += ns;
    };
    if (only_thread == nullptr) {
      for (auto& entry : threads_) settle(entry.second);
      add(all_);
    } else if (const auto found = threads_.find(key_of(only_thread->serial)); found != threads_.end()) {
      settle(found->second);
      add(found->second.own);
    }
  }

  void forget(const ThreadState& thread) noexcept {
    const auto found = threads_.find(key_of(thread.serial));
    if (found == threads_.end()) return;
    settle(found->second);
    if (found->second.path != no_path) --following_;
    std::erase(awake_, &found->second);
    if (rotation_ == found) ++rotation_;
    threads_.erase(found);
  }

  std::uint64_t cost_ns = 0;

 private:
  struct Watched {
    [[nodiscard]] bool is_parked() const noexcept { return same_samples >= samples_before_parking; }

    ThreadState* thread = nullptr;
    std::uint32_t path = no_path;
    int same_samples = samples_before_parking;  // It is in `awake_` unless it is parked.
    std::uint64_t settled_ns = 0;               // `path` is owed the sampled time since then.
    std::uint64_t* own_sum = nullptr;           // Those of `path`, in `own` and in `all_`.
    std::uint64_t* shared_sum = nullptr;
    NsByPath own{};
  };
  using Threads = std::map<std::uint64_t, Watched>;

  /// Puts the threads of one slot of WakeUps side by side.
  static std::uint64_t key_of(std::uint64_t serial) noexcept { return std::rotr(serial, WakeUps::slot_bits); }

  void admit_new_threads() {
    std::uint64_t seen = threads_seen_;
    for (const ThreadRef& thread : all_threads.copy_newer(seen)) {
      // Room for all, so that wake() cannot fail.
      awake_.reserve(std::bit_ceil(threads_.size() + 1));
      wake(threads_.try_emplace(key_of(thread->serial), Watched{thread.get()}).first->second);
    }
    threads_seen_ = seen;
  }

  void wake(Watched& watched) noexcept {
    if (watched.is_parked()) awake_.push_back(&watched);
    watched.same_samples = 0;
  }

  void sample(Watched& watched) {
    const std::optional<std::uint32_t> path = look_at(*watched.thread);
    if (path != watched.path) {
      watched.same_samples = 0;
      if (path) move(watched, *path);
    } else if (watched.same_samples == samples_before_request && path != no_path) {
      // Any request would do, and this is the cheapest to act on.
      watched.thread->flags |= clock_moved;
    }
  }

  void move(Watched& watched, std::uint32_t path) {
    std::uint64_t* own_sum = path == no_path ? nullptr : &watched.own[path];
    std::uint64_t* shared_sum = path == no_path ? nullptr : &all_[path];
    settle(watched);
    following_ += (watched.path == no_path ? 1 : 0) - (path == no_path ? 1 : 0);
    watched.path = path;
    watched.own_sum = own_sum;
    watched.shared_sum = shared_sum;
  }

  void settle(Watched& watched) const noexcept {
    const std::uint64_t owed_ns = sampled_ns_ - std::exchange(watched.settled_ns, sampled_ns_);
    if (watched.path == no_path) return;
    *watched.own_sum += owed_ns;
    *watched.shared_sum += owed_ns;
  }

  NsByPath all_;
  Threads threads_;
  Threads::iterator rotation_ = threads_.end();
  std::vector<Watched*> awake_;
  std::uint64_t threads_seen_ = 0;
  std::uint64_t sampled_ns_ = 0;  // The time that all samples so far stand for.
  int following_ = 0;             // How many threads have a path.
};

constinit PerProcess<Samples> samples;

}  // namespace

bool sample_threads(std::int64_t& last_ns) {
  const std::lock_guard lock(locks->retired);
  const std::int64_t now_ns = wall_ns();
  return samples.get().take(ns_between(Stamp::at(std::exchange(last_ns, now_ns)), Stamp::at(now_ns)));
}

void add_samples(const ThreadState* only_thread, TotalsByPath& totals) {
  const std::lock_guard lock(locks->retired);
  samples.get().add_to(only_thread, totals);
}

void add_sampler_cost(std::uint64_t cpu_ns) {
  const std::lock_guard lock(locks->retired);
  samples.get().cost_ns += cpu_ns;
}

std::uint64_t sampler_cost_ns() {
  const std::lock_guard lock(locks->retired);
  return samples.get().cost_ns;
}

void forget_samples_of(const ThreadState& thread) { samples.get().forget(thread); }

}  // namespace observatory::detail
