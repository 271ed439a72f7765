#pragma once

#include <chrono>
#include <cstddef>
#include <list>
#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "process/deadline_clock.h"
#include "process/fork.h"

namespace observatory::server_detail {

/// What all requests of a process know about calls into the host that are slow to return.
/// Threads: any, holding mutex().
class CallBoard {
 public:
  /// How long a call may take before it counts as stuck, unless its callee is known to be slow.
  static constexpr std::chrono::seconds usual_patience{1};
  static constexpr std::chrono::seconds max_patience{4};

  struct SlowCall {
    const void* callee = nullptr;
    Instant began{};
    Instant stuck_from = Instant::max();  ///< Set by its request, when that stops waiting.
  };
  using SlowCalls = std::list<SlowCall>;

  enum class Admission {
    now,
    later,  ///< A slow call is in the way, and may yet return.
    never,  ///< A stuck call is in the way.
  };

  /// A child of fork() gets a new one. Throws std::bad_alloc.
  static CallBoard& of_this_process();

  std::mutex& mutex() noexcept { return mutex_; }

  [[nodiscard]] Admission admission(const void* callee) const noexcept;
  [[nodiscard]] std::chrono::nanoseconds patience(const void* callee) const noexcept;
  [[nodiscard]] bool is_slow(const void* callee) const noexcept;
  /// Whether it has returned quickly while others were held up, and so does not need what they wait for.
  [[nodiscard]] bool is_proven(const void* callee) const noexcept { return proven_.contains(callee); }
  [[nodiscard]] bool is_clear() const noexcept { return slow_.empty(); }

  /// While any call is slow, a callee is tried by one request at a time, so that it takes one thread if it hangs too.
  void begin_trial(const void* callee) noexcept;
  void end_trial(const void* callee) noexcept { on_trial_.erase(callee); }

  /// Throws std::bad_alloc.
  SlowCalls::iterator add_slow(const void* callee, Instant began);
  void end_slow(SlowCalls::iterator call) noexcept;
  void end_quick(const void* callee) noexcept;

 private:
  ProcessId process_;
  std::mutex mutex_;
  SlowCalls slow_;
  std::unordered_set<const void*> proven_;  ///< Empty when `slow_` is.
  std::unordered_set<const void*> on_trial_;
  std::unordered_map<const void*, std::chrono::nanoseconds> longer_patience_;
};

}  // namespace observatory::server_detail
