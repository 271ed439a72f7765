#include "process/host_calls.h"

#include <algorithm>
#include <condition_variable>
#include <cstdint>
#include <list>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>

#include "base/quiet_thread.h"
#include "process/call_board.h"

namespace observatory::server_detail {
namespace {

/// A call that takes longer is slow, and the calls behind it go on on another thread.
constexpr std::chrono::milliseconds handover_time{10};
constexpr std::chrono::milliseconds watch_interval{5};
/// The most that one look at the clock adds to a wait. When the whole process was paused, no call is to blame.
constexpr std::chrono::milliseconds max_counted_gap{250};

/// One request's calls. The request's thread watches, and runners make the calls: one runner, until a call is slow.
/// All members are guarded by the board's mutex.
class CallBatch : public std::enable_shared_from_this<CallBatch> {
 public:
  CallBatch(std::vector<HostCall> calls, StopFlag stopped)
      : stopped_(std::move(stopped)), calls_(std::move(calls)), outcomes_(calls_.size(), CallOutcome::stuck) {
    pending_.reserve(calls_.size());
    for (std::size_t i = calls_.size(); i-- > 0;) pending_.push_back({i});
  }

  std::vector<CallOutcome> run() {
    std::unique_lock lock(board_.mutex());
    try {
      watch(lock);
    } catch (...) {
      leave(lock);
      throw;
    }
    leave(lock);
    return std::move(outcomes_);
  }

 private:
  using Admission = CallBoard::Admission;

  struct Pending {
    std::size_t index = 0;
    std::size_t distance = SIZE_MAX;  ///< From the nearest slow call.
  };

  struct Runner {
    std::thread thread{};
    std::optional<std::size_t> call{};
    std::chrono::nanoseconds began{};  ///< In terms of `waited_`.
    std::optional<CallBoard::SlowCalls::iterator> slow{};
    bool abandoned = false;  ///< Its call is stuck.
    bool ended = false;

    [[nodiscard]] bool is_awaited() const noexcept { return !ended && !abandoned; }
    [[nodiscard]] bool is_advancing() const noexcept { return !ended && !slow; }
  };

  [[nodiscard]] bool is_cancelled() const noexcept { return stopped_ && *stopped_; }
  [[nodiscard]] Admission admission(const Pending& call) const noexcept {
    return board_.admission(calls_[call.index].callee);
  }

  void watch(std::unique_lock<std::mutex>& lock) {
    if (!board_.is_clear()) reorder();
    for (Instant before = deadline_clock::now(); !is_cancelled() && waited_ < CallBoard::max_patience;) {
      if (std::ranges::none_of(runners_, &Runner::is_advancing)) {
        std::erase_if(pending_, [this](const Pending& call) { return admission(call) == Admission::never; });
        if (next_admitted() != pending_.rend()) start_runner(lock);
      }
      if (pending_.empty() && std::ranges::none_of(runners_, &Runner::is_awaited)) return;
      runner_ended_.wait_for(lock, watch_interval);
      const Instant now = deadline_clock::now();
      waited_ += std::clamp<std::chrono::nanoseconds>(now - std::exchange(before, now), {}, max_counted_gap);
      for (Runner& runner : runners_) check_on(runner, now);
    }
  }

  void check_on(Runner& runner, Instant now) {
    if (!runner.call || runner.abandoned) return;
    const void* callee = calls_[*runner.call].callee;
    const std::chrono::nanoseconds age = waited_ - runner.began;
    if (!runner.slow && age >= handover_time) {
      runner.slow = board_.add_slow(callee, now - age);
      reorder();
    }
    if (runner.slow && age >= board_.patience(callee)) {
      (*runner.slow)->stuck_from = now;
      runner.abandoned = true;
    }
  }

  /// Threads may run out before every callee is tried. Those declared side by side tend to share a lock, so the
  /// farthest from a slow one goes first.
  void reorder() noexcept {
    for (Pending& call : pending_) call.distance = SIZE_MAX;
    for (std::size_t slow = 0; slow < calls_.size(); ++slow) {
      if (!board_.is_slow(calls_[slow].callee)) continue;
      for (Pending& call : pending_) {
        if (board_.is_proven(calls_[call.index].callee)) continue;
        call.distance = std::min(call.distance, std::max(call.index, slow) - std::min(call.index, slow));
      }
    }
    std::ranges::sort(pending_, {}, &Pending::distance);
  }

  std::vector<Pending>::reverse_iterator next_admitted() noexcept {
    return std::find_if(pending_.rbegin(), pending_.rend(),
                        [this](const Pending& call) { return admission(call) == Admission::now; });
  }

  void start_runner(std::unique_lock<std::mutex>& lock) {
    Runner& runner = runners_.emplace_back();
    try {
      runner.thread = detail::start_quiet_thread("obs-callbacks", [batch = shared_from_this(), &runner] {
        std::unique_lock own_lock(batch->board_.mutex());
        batch->make_calls(runner, own_lock);
      });
    } catch (const std::system_error&) {
      // A process that can start no thread is still read, unless that is known to be risky.
      if (board_.is_clear()) make_calls(runner, lock);
      pending_.clear();
      runner.ended = true;
    }
  }

  void make_calls(Runner& runner, std::unique_lock<std::mutex>& lock) noexcept {
    for (auto next = next_admitted(); next != pending_.rend() && !is_cancelled(); next = next_admitted()) {
      const std::size_t index = next->index;
      pending_.erase(std::next(next).base());
      runner.call = index;
      runner.began = waited_;
      board_.begin_trial(calls_[index].callee);
      lock.unlock();
      calls_[index].run();
      lock.lock();
      runner.call.reset();
      board_.end_trial(calls_[index].callee);
      if (runner.slow) {
        board_.end_slow(*std::exchange(runner.slow, std::nullopt));
      } else {
        board_.end_quick(calls_[index].callee);
      }
      if (runner.abandoned) break;
      outcomes_[index] = CallOutcome::returned;
    }
    runner.ended = true;
    runner_ended_.notify_one();
  }

  /// Afterwards no call starts, and `outcomes_` does not change.
  void leave(std::unique_lock<std::mutex>& lock) noexcept {
    const bool cancelled = is_cancelled();
    if (cancelled) std::ranges::replace(outcomes_, CallOutcome::stuck, CallOutcome::cancelled);
    pending_.clear();
    for (Runner& runner : runners_) {
      if (!runner.call) continue;
      board_.end_trial(calls_[*runner.call].callee);
      if (runner.slow && !runner.abandoned)
        (*runner.slow)->stuck_from = (*runner.slow)->began + CallBoard::usual_patience;
      runner.abandoned = true;
      runner.thread.detach();
    }
    lock.unlock();
    for (Runner& runner : runners_) {
      if (runner.thread.joinable()) runner.thread.join();
    }
  }

  StopFlag stopped_;  ///< First, and so destroyed after what the calls own.
  CallBoard& board_ = CallBoard::of_this_process();
  std::vector<HostCall> calls_;
  std::vector<CallOutcome> outcomes_;
  std::vector<Pending> pending_;  ///< The next is last.
  std::list<Runner> runners_;
  std::condition_variable runner_ended_;
  std::chrono::nanoseconds waited_{0};
};

}  // namespace

std::vector<CallOutcome> call_host(std::vector<HostCall> calls, const StopFlag& stopped) {
  if (calls.empty()) return {};
  return std::make_shared<CallBatch>(std::move(calls), stopped)->run();
}

}  // namespace observatory::server_detail
