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

#include "features/sampled_clock/wake_ups.h"
#include "recorder/box/arena.h"
#include "recorder/clock/wall_clock.h"
#include "recorder/per_process.h"
#include "recorder/registry/paths.h"
#include "recorder/stack_copy.h"
#include "recorder/thread_clock.h"
#include "recorder/thread_list.h"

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

/// What the sampler knows of one thread. Threads: under the retired lock.
struct Watched final : ThreadPart {
  static constexpr FeatureId feature = FeatureId::sampled_clock;

  [[nodiscard]] bool is_parked() const noexcept { return same_samples >= samples_before_parking; }

  void clear() noexcept override {
    thread = nullptr;
    path = no_path;
    same_samples = samples_before_parking;
    // The fork may have met the table in the middle of a change, so it is neither used nor freed.
    parents_table = own.release();
  }

  ThreadState* thread = nullptr;  ///< Null unless it is being sampled.
  std::uint32_t path = no_path;
  int same_samples = samples_before_parking;  // It is in `awake_` unless it is parked.
  std::uint64_t settled_ns = 0;               // `path` is owed the sampled time since then.
  std::uint64_t* sum_ns = nullptr;            // That of `path`, in `own`.
  std::uint64_t* all_sum_ns = nullptr;        // And for all threads.
  std::unique_ptr<NsByPath> own;
  const void* parents_table = nullptr;
};

/// Threads: under the retired lock, which also keeps each listed thread's state allocated.
class Samples {
 public:
  bool take(std::uint64_t elapsed_ns) {
    admit_new_threads();
    wake_ups.take([&](std::uint64_t slot) {
      for (auto next = threads_.lower_bound(key_of(slot)); next != threads_.end(); ++next) {
        if (next->second->thread->serial % (1U << WakeUps::slot_bits) != slot) break;
        wake(*next->second);
      }
    });
    for (Watched* watched : awake_) sample(*watched);
    // Only now, so that running out of memory above leaves no parked thread among these.
    for (Watched* watched : awake_) ++watched->same_samples;
    std::erase_if(awake_, [](const Watched* watched) { return watched->is_parked(); });
    for (int i = 0; i < parked_looks_per_sample && !threads_.empty(); ++i) {
      if (rotation_ == threads_.end()) rotation_ = threads_.begin();
      Watched& watched = *(rotation_++)->second;
      if (watched.is_parked() && look_at(*watched.thread) != watched.path) wake(watched);
      if (box::header != nullptr) settle(watched);
    }
    sampled_ns_ += elapsed_ns;
    if (box::header != nullptr) {
      // Nobody settles a thread of a process that has died.
      for (Watched* watched : awake_) settle(*watched);
      box::header->active_ns = static_cast<std::uint64_t>(wall_ns());
    }
    return following_ != 0;
  }

  void settle(Watched& watched) const noexcept {
    const std::uint64_t owed_ns = sampled_ns_ - std::exchange(watched.settled_ns, sampled_ns_);
    if (watched.path == no_path) return;
    *watched.sum_ns += owed_ns;
    *watched.all_sum_ns += owed_ns;
    if (box::Note* note = path_by_id(watched.path).box_note) note->word = *watched.all_sum_ns;
  }

  const NsByPath& settle_all() noexcept {
    for (const auto& entry : threads_) settle(*entry.second);
    return all_;
  }

  void forget(Watched& watched) noexcept {
    settle(watched);
    const auto found = threads_.find(key_of(std::exchange(watched.thread, nullptr)->serial));
    if (std::exchange(watched.path, no_path) != no_path) --following_;
    std::erase(awake_, &watched);
    if (rotation_ == found) ++rotation_;
    threads_.erase(found);
  }

 private:
  using Threads = std::map<std::uint64_t, Watched*>;

  /// Puts the threads of one slot of WakeUps side by side.
  static std::uint64_t key_of(std::uint64_t serial) noexcept { return std::rotr(serial, WakeUps::slot_bits); }

  void admit_new_threads() {
    std::uint64_t seen = threads_seen_;
    for (const ThreadRef& thread : all_threads.copy_newer(seen)) {
      // Room for all, so that wake() cannot fail.
      awake_.reserve(std::bit_ceil(threads_.size() + 1));
      Watched& watched = thread->parts.ensure<Watched>();
      if (!watched.own) watched.own = std::make_unique<NsByPath>();
      threads_.try_emplace(key_of(thread->serial), &watched);
      watched.thread = thread.get();
      wake(watched);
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
      watched.thread->flags |= check_in;
    }
  }

  void move(Watched& watched, std::uint32_t path) {
    std::uint64_t* sum_ns = path == no_path ? nullptr : &(*watched.own)[path];
    std::uint64_t* all_sum_ns = path == no_path ? nullptr : &all_[path];
    settle(watched);
    following_ += (watched.path == no_path ? 1 : 0) - (path == no_path ? 1 : 0);
    watched.path = path;
    watched.sum_ns = sum_ns;
    watched.all_sum_ns = all_sum_ns;
  }

  NsByPath all_;
  Threads threads_;
  Threads::iterator rotation_ = threads_.end();
  std::vector<Watched*> awake_;
  std::uint64_t threads_seen_ = 0;
  std::uint64_t sampled_ns_ = 0;  // The time that all samples so far stand for.
  int following_ = 0;             // How many threads have a path.
};

constinit PerProcess<Samples> clock_samples;

}  // namespace

bool sample_threads(std::int64_t& last_ns) {
  const std::lock_guard lock(locks->retired);
  const std::int64_t now_ns = wall_ns();
  return clock_samples.get().take(ns_between(Stamp::at(std::exchange(last_ns, now_ns)), Stamp::at(now_ns)));
}

void add_all_samples(TotalsByPath& totals) {
  const std::lock_guard lock(locks->retired);
  for (const auto& [path, ns] : clock_samples.get().settle_all()) totals[path][measure::self_ns] += ns;
}

void add_samples(const ThreadState& thread, TotalsByPath& totals) {
  Watched* watched = thread.parts.find<Watched>();
  if (watched == nullptr) return;
  const std::lock_guard lock(locks->retired);
  if (!watched->own) return;
  clock_samples.get().settle(*watched);
  for (const auto& [path, ns] : *watched->own) totals[path][measure::self_ns] += ns;
}

void forget_samples_of(const ThreadState& thread) noexcept {
  Watched* watched = thread.parts.find<Watched>();
  if (watched != nullptr && watched->thread != nullptr) clock_samples.get().forget(*watched);
}

}  // namespace observatory::detail
