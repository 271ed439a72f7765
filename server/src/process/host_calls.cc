#include "process/host_calls.h"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <optional>
#include <set>
#include <utility>

#include "platform/fork.h"
#include "platform/quiet_thread.h"
#include "process/deadline_clock.h"

namespace observatory::server_detail {
namespace {

/// How long a request waits for all of its calls.
constexpr std::chrono::seconds call_patience{2};
/// When a call takes longer, the calls behind it go on on another thread.
constexpr std::chrono::milliseconds handover_time{10};
constexpr std::chrono::milliseconds watch_interval{5};
/// The most that one look at the clock adds to a wait. When the whole process was paused, no call is to blame.
constexpr std::chrono::milliseconds max_counted_gap{250};

/// What all requests of a process share.
struct CallBoard {
  ProcessId process;
  std::mutex mutex;
  std::multiset<const void*> stuck;  ///< The callee of each call that has outlasted its request.
};

CallBoard& call_board() {
  static constinit std::atomic<CallBoard*> current{nullptr};
  CallBoard* known = current;
  if (known != nullptr && known->process.is_current()) return *known;
  // A child of fork() leaks its parent's: a thread that did not come along may have been changing it.
  auto made = std::make_unique<CallBoard>();
  return current.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
}

/// One request's calls. The request's thread watches, and others make the calls. All members are guarded by the
/// board's mutex.
class CallBatch : public std::enable_shared_from_this<CallBatch> {
 public:
  CallBatch(std::vector<HostCall> calls, StopFlag stopped)
      : stopped_(std::move(stopped)), calls_(std::move(calls)), states_(calls_.size(), State::not_called) {}

  std::vector<CallOutcome> run() {
    std::unique_lock lock(board_.mutex);
    for (std::size_t i = calls_.size(); i-- > 0;) {
      if (!board_.stuck.contains(calls_[i].callee)) pending_.push_back(i);
    }
    if (!pending_.empty() && !start_thread()) make_calls(lock);
    watch(lock);
    pending_.clear();

    std::vector outcomes(calls_.size(), is_cancelled() ? CallOutcome::cancelled : CallOutcome::stuck);
    for (std::size_t i = 0; i < calls_.size(); ++i) {
      if (states_[i] == State::returned) outcomes[i] = CallOutcome::returned;
      if (states_[i] != State::running) continue;
      board_.stuck.insert(calls_[i].callee);
      states_[i] = State::stuck;
    }
    return outcomes;
  }

 private:
  enum class State { not_called, running, stuck, returned };

  [[nodiscard]] bool is_cancelled() const noexcept { return stopped_ && *stopped_; }
  /// A running call is awaited even after a stop, since the host may next destroy what it reads.
  [[nodiscard]] bool is_finished() const noexcept { return running_ == 0 && (pending_.empty() || is_cancelled()); }

  void watch(std::unique_lock<std::mutex>& lock) noexcept {
    for (Instant before = deadline_clock::now(); !is_finished() && waited_ < call_patience;) {
      const bool is_held_up = !pending_.empty() && latest_start_ && waited_ - *latest_start_ >= handover_time;
      if (is_held_up && !is_cancelled() && start_thread()) latest_start_.reset();
      finished_.wait_for(lock, watch_interval);
      const Instant now = deadline_clock::now();
      waited_ += std::clamp<std::chrono::nanoseconds>(now - std::exchange(before, now), {}, max_counted_gap);
    }
  }

  bool start_thread() noexcept {
    try {
      detail::start_quiet_thread("obs-callbacks", [batch = shared_from_this()] {
        std::unique_lock lock(batch->board_.mutex);
        batch->make_calls(lock);
      }).detach();
      return true;
    } catch (const std::exception&) {
      return false;
    }
  }

  void make_calls(std::unique_lock<std::mutex>& lock) noexcept {
    while (!pending_.empty() && !is_cancelled()) {
      const std::size_t index = pending_.back();
      pending_.pop_back();
      states_[index] = State::running;
      latest_start_ = waited_;
      ++running_;
      lock.unlock();
      // What the call owns is released here too, and so before its request is answered.
      std::exchange(calls_[index].run, nullptr)();
      lock.lock();
      --running_;
      if (states_[index] == State::stuck) board_.stuck.erase(board_.stuck.find(calls_[index].callee));
      states_[index] = State::returned;
    }
    finished_.notify_one();
  }

  StopFlag stopped_;  ///< First, and so destroyed after what the calls own.
  CallBoard& board_ = call_board();
  std::vector<HostCall> calls_;
  std::vector<State> states_;
  std::vector<std::size_t> pending_;  ///< The next is last.
  std::size_t running_ = 0;
  std::chrono::nanoseconds waited_{0};
  /// In terms of `waited_`. Absent while a new thread has yet to start its first call.
  std::optional<std::chrono::nanoseconds> latest_start_;
  std::condition_variable finished_;
};

}  // namespace

std::vector<CallOutcome> call_host(std::vector<HostCall> calls, const StopFlag& stopped) {
  if (calls.empty()) return {};
  return std::make_shared<CallBatch>(std::move(calls), stopped)->run();
}

}  // namespace observatory::server_detail
