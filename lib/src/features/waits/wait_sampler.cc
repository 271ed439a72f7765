#include "features/waits/wait_sampler.h"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "model/functions.h"
#include "platform/scheduler.h"
#include "recorder/process_state.h"

namespace observatory::detail {
namespace {

// Threads that have been in one wait for this long take turns, about so many in a round. One whose CPU time has not
// moved is still in that wait, so nothing is lost but the time from its last turn to the wait's end.
constexpr std::int64_t long_wait_ns = 100'000'000;
constexpr std::size_t long_waits_in_round = 32;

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

void WaitSampler::follow_thread_list() {
  std::vector<ThreadRef> newer = all_threads.copy_newer(threads_seen_);
  std::erase_if(newer, [&](const ThreadRef& thread) {
    const Watched* known = find(thread->id);
    return known != nullptr && known->thread == thread;
  });
  if (std::erase_if(watched_, [](const Watched& watched) { return watched.is_gone; }) == 0 && newer.empty()) return;
  by_id_.clear();
  for (ThreadRef& thread : newer) watched_.push_back({std::move(thread)});
  for (Watched& watched : watched_) by_id_[watched.thread->id] = &watched;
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
    const bool rests = turn != 0 && watched.wait && now_ns - watched.since_ns > long_wait_ns &&
                       watched.thread->last_stamp.read().bits == watched.stamp.bits;
    if (!rests) is_told = look_at(watched, now_ns, new_wait_ns) && is_told;
  }
  return is_told;
}

bool WaitSampler::look_at(Watched& watched, std::int64_t now_ns, std::int64_t new_wait_ns) {
  ThreadState& thread = *watched.thread;
  const std::optional<std::int64_t> cpu_ns = thread.exited ? std::nullopt : read_cpu_ns(thread.cpu_clock);
  std::int64_t charged_ns = now_ns - std::exchange(watched.looked_ns, now_ns);
  watched.is_gone = !cpu_ns;
  // A thread cannot start or stop waiting without running.
  if (cpu_ns != watched.cpu_ns) {
    watched.wait.reset();
    watched.cpu_ns = cpu_ns.value_or(-1);
    if (!cpu_ns || read_cpu_ns(thread.cpu_clock) != cpu_ns) return true;
    const std::optional<BlockedCall> call = read_blocked_call(thread.id);
    if (!call && errno != 0) watched.cpu_ns = -1;
    if (!call) return errno == 0;
    watched.stamp = thread.last_stamp.read();
    watched.wait = sample_wait(thread, *call, *cpu_ns);
    watched.since_ns = now_ns;
    charged_ns = new_wait_ns;
  }
  if (!watched.wait || charged_ns == 0) return true;
  table_.add(*watched.wait, object_of(*watched.wait, holder_of(*watched.wait)), static_cast<std::uint64_t>(charged_ns));
  return true;
}

void WaitSampler::forget_threads() noexcept {
  by_id_.clear();
  watched_.clear();
  threads_seen_ = 0;
  last_round_ns_ = 0;
}

WaitSampler::Watched* WaitSampler::find(std::uint64_t id) const noexcept {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second;
}

const WaitSampler::Watched* WaitSampler::find_blocked(std::uint64_t id) const noexcept {
  const Watched* watched = find(id);
  const bool is_still =
      watched != nullptr && watched->wait && read_cpu_ns(watched->thread->cpu_clock) == watched->cpu_ns;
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
  return path_text(watched == nullptr ? root_path : innermost_path(*watched->thread));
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
