#pragma once

#include <algorithm>
#include <atomic>
#include <mutex>
#include <string_view>

#include "base/locks.h"
#include "recorder/process_state.h"
#include "recorder/registry/problems.h"

namespace observatory::detail {

/// One switch of set_profiling(), as far as it can work. Threads: any.
class ProfilingSwitch {
 public:
  [[nodiscard]] bool is_on() const noexcept { return is_on_; }

  void set(bool on) noexcept {
    if (on == is_on_) return;
    const std::lock_guard lock(locks->collector);
    // One that the environment asks for is on from the start.
    if (process_state.started_ns != 0) time_on_ns(static_cast<double>(process_age_ns()));
    is_on_ = on;
  }

  /// For how much of the process's life it has been on. Under the collector lock.
  double time_on_ns(double elapsed_ns) noexcept {
    if (is_on_) on_ns_ += std::max(elapsed_ns - counted_ns_, 0.0);
    counted_ns_ = std::max(counted_ns_, elapsed_ns);
    return on_ns_;
  }

  void restart_in_child() noexcept { on_ns_ = counted_ns_ = 0; }

 private:
  std::atomic<bool> is_on_{false};
  double on_ns_ = 0;
  double counted_ns_ = 0;
};

/// Lists why a switch stays off, and gives false.
inline bool decline_profiling(std::string_view cause, std::string_view remedy) noexcept {
  record_problem(ProblemKind::profiling_declined, cause, remedy);
  return false;
}

}  // namespace observatory::detail
