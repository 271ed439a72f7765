#pragma once

#include <atomic>
#include <chrono>

namespace observatory::detail {

/// A thread that does one job at intervals. It ends once no thread that records is left, so that it keeps no process
/// alive. Threads: any, with recording suppressed.
class PeriodicThread {
 public:
  /// `name` is as for start_quiet_thread().
  constexpr PeriodicThread(const char* name, void (*job)() noexcept) noexcept : name_(name), job_(job) {}

  /// Starts it unless it runs, and says whether it does.
  bool start(std::chrono::milliseconds interval) noexcept;

  /// Has it end after its next turn.
  void stop() noexcept { wanted_ = false; }

  /// For the child of a fork(), which has no such thread.
  void forget() noexcept { runs_ = false; }

 private:
  void run(std::chrono::milliseconds interval) noexcept;

  const char* name_;
  void (*job_)() noexcept;
  std::atomic<bool> wanted_{false};
  std::atomic<bool> runs_{false};
};

}  // namespace observatory::detail
