#include "features/waits/wait_sampler.h"

#include <algorithm>
#include <cerrno>
#include <map>
#include <utility>

#include "model/functions.h"
#include "platform/quiet_thread.h"
#include "platform/scheduler.h"
#include "recorder/process_state.h"
#include "recorder/stacks/span_samples.h"

namespace observatory::detail {
namespace {

// Threads that have been in one wait for this long take turns, about so many in a round. One whose CPU time has not
// moved is still in that wait, so nothing is lost but the time from its last turn to the wait's end.
constexpr std::int64_t long_wait_ns = 100'000'000;
constexpr std::size_t long_waits_in_round = 32;
// Threads that record nothing are looked for once in so many rounds, and one more for each so many threads.
constexpr std::size_t rounds_per_listing = 8;

std::string path_text(const Path& path) {
  if (path.parent == nullptr) return std::string(outside_name);
  std::string text(path.name->text);
  for (const Path* above = path.parent; above->parent != nullptr; above = above->parent) {
    text.insert(0, std::string(above->name->text) + '/');
  }
  return text;
}

Functions chain_of(const FunctionNumbers& stack, std::uint64_t blocked_ns) {
  Functions outermost;
  Functions* place = &outermost;
  for (const std::uint32_t number : stack) {
    place->push_back(function_names().describe(number));
    place->back().blocked_ns = blocked_ns;
    place = &place->back().children;
  }
  return outermost;
}

}  // namespace

bool WaitSampler::has_recorded(const Watched& watched) noexcept {
  return watched.thread && watched.thread->last_stamp.read().bits != watched.stamp.bits;
}

void WaitSampler::remember_wait(Watched& watched) {
  const std::uint64_t ns = std::exchange(watched.untold_ns, 0);
  if (ns == 0 || !watched.wait || watched.wait->path == &root_path) return;
  const WaitSample& wait = *watched.wait;
  remember_sample({static_cast<std::uint32_t>(watched.id), wait.path->id, wait.at_ns, ns, wait.stack,
                   word_for(wait.kind), watched.object});
}

void WaitSampler::remember_ended_waits() {
  for (Watched& watched : watched_) {
    if (has_recorded(watched)) remember_wait(watched);
  }
}

void WaitSampler::follow_thread_list() {
  std::map<std::uint64_t, ThreadRef> newer;
  for (ThreadRef& thread : all_threads.copy_newer(threads_seen_)) {
    Watched* known = find(thread->id);
    if (thread->exited || (known != nullptr && known->thread == thread)) continue;
    // It has begun to record, or has the id of one that has ended.
    if (known != nullptr) known->is_gone = true;
    newer.try_emplace(thread->id, std::move(thread));
  }
  if (rounds_ >= next_listing_round_) {
    next_listing_round_ = rounds_ + rounds_per_listing + (watched_.size() + newer.size()) / rounds_per_listing;
    for (const std::uint64_t id : list_thread_ids()) {
      if (find(id) == nullptr && !is_quiet_thread(id)) newer.try_emplace(id);
    }
  }
  if (std::erase_if(watched_, [](const Watched& watched) { return watched.is_gone; }) == 0 && newer.empty()) return;
  by_id_.clear();
  for (auto& [id, thread] : newer) watched_.push_back({id, std::move(thread)});
  for (Watched& watched : watched_) by_id_[watched.id] = &watched;
}

bool WaitSampler::take_round(std::int64_t longest_ns) {
  follow_thread_list();
  const std::int64_t now_ns = monotonic_ns();
  const std::int64_t new_wait_ns = last_round_ns_ == 0 ? 0 : std::min(now_ns - last_round_ns_, longest_ns);
  last_round_ns_ = now_ns;
  const std::size_t turns = watched_.size() / long_waits_in_round + 1;
  std::size_t turn = ++rounds_ % turns;
  bool is_told = true;
  for (Watched& watched : watched_) {
    turn = (turn == 0 ? turns : turn) - 1;
    const bool rests = turn != 0 && watched.wait && now_ns - watched.since_ns > long_wait_ns && !has_recorded(watched);
    if (!rests) is_told = look_at(watched, now_ns, new_wait_ns) && is_told;
  }
  return is_told;
}

bool WaitSampler::look_at(Watched& watched, std::int64_t now_ns, std::int64_t new_wait_ns) {
  ThreadState* thread = watched.thread.get();
  const CpuClock clock = cpu_clock_of(watched.id);
  // One of the library's may have been listed before it was known as that.
  const bool is_left_out = thread == nullptr ? is_quiet_thread(watched.id) : thread->exited.load();
  const std::optional<std::int64_t> cpu_ns = is_left_out ? std::nullopt : read_cpu_ns(clock);
  std::int64_t charged_ns = now_ns - std::exchange(watched.looked_ns, now_ns);
  watched.is_gone = !cpu_ns;
  // A thread cannot start or stop waiting without running.
  if (cpu_ns != watched.cpu_ns) {
    remember_wait(watched);
    watched.wait.reset();
    watched.cpu_ns = cpu_ns.value_or(-1);
    if (watched.is_gone || read_cpu_ns(clock) != watched.cpu_ns) return true;
    if (thread != nullptr) watched.stamp = thread->last_stamp.read();
    const Path& path = innermost_path(thread);
    const std::optional<BlockedCall> call = read_blocked_call(watched.id);
    if (!call && errno != 0) watched.cpu_ns = -1;
    if (!call) return errno == 0;
    if (has_recorded(watched)) return true;
    watched.wait = sample_wait(watched.id, thread, path, *call, watched.cpu_ns);
    watched.since_ns = now_ns;
    charged_ns = new_wait_ns;
  }
  if (!watched.wait || charged_ns == 0) return true;
  std::string object = object_of(*watched.wait, holder_of(*watched.wait));
  table_.add(*watched.wait, object, static_cast<std::uint64_t>(charged_ns));
  if (object != watched.object) remember_wait(watched);
  watched.object = std::move(object);
  watched.untold_ns += static_cast<std::uint64_t>(charged_ns);
  return true;
}

void WaitSampler::forget_threads() {
  for (Watched& watched : watched_) remember_wait(watched);
  by_id_.clear();
  watched_.clear();
  threads_seen_ = 0;
  last_round_ns_ = 0;
  next_listing_round_ = 0;
}

WaitSampler::Watched* WaitSampler::find(std::uint64_t id) const noexcept {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second;
}

const WaitSampler::Watched* WaitSampler::find_blocked(std::uint64_t id) const noexcept {
  const Watched* watched = find(id);
  const bool is_still = watched != nullptr && watched->wait && read_cpu_ns(cpu_clock_of(id)) == watched->cpu_ns;
  return is_still ? watched : nullptr;
}

// The C library's inner locks have other things where a mutex has its owner.
std::uint64_t WaitSampler::holder_of(const WaitSample& wait) const noexcept {
  const std::uint64_t id = wait.holder();
  return id != 0 && (find(id) != nullptr || read_cpu_ns(cpu_clock_of(id))) ? id : 0;
}

std::string WaitSampler::object_of(const WaitSample& wait, std::uint64_t holder) const {
  if (holder == 0) return wait.object;
  Watched* watched = find(holder);
  return path_text(innermost_path(watched == nullptr ? nullptr : watched->thread.get()));
}

// Each thread is checked after its lock's holder has been read, so it held its own locks all the while.
bool WaitSampler::is_in_deadlock(std::uint64_t id) const noexcept {
  std::uint64_t next = id;
  for (std::size_t steps = 0; steps < watched_.size(); ++steps) {
    const Watched* waiter = find(next);
    if (waiter == nullptr || !waiter->wait || waiter->wait->futex.has_timeout) return false;
    next = waiter->wait->holder();
    if (find_blocked(next) == nullptr) return false;
    if (next == id) return true;
  }
  return false;
}

void WaitSampler::add_present_waits(std::vector<ThreadStats>& threads) const {
  const std::int64_t now_ns = monotonic_ns();
  for (ThreadStats& thread : threads) {
    const Watched* watched = find_blocked(thread.id);
    if (watched == nullptr) continue;
    const WaitSample& wait = *watched->wait;
    const std::uint64_t holder = holder_of(wait);
    const auto blocked_ns = static_cast<std::uint64_t>(now_ns - watched->since_ns);
    thread.wait = {{std::string(word_for(wait.kind)), object_of(wait, holder), static_cast<double>(blocked_ns),
                    chain_of(wait.stack, blocked_ns)},
                   holder,
                   holder != 0 && is_in_deadlock(thread.id)};
  }
}

}  // namespace observatory::detail
