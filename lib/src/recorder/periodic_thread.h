#pragma once

#include <atomic>
#include <chrono>

namespace observatory::detail {

/// A thread that does one job at intervals. It ends once no thread that records is left, so that it keeps no process
/// alive. Threads: any, with recording suppressed.
class PeriodicThread {
 public:
  /// For every thread, it also goes on while the main thread lives.
  enum class Serves { recording_threads, every_thread };

  /// `name` is as for start_quiet_thread().
  constexpr PeriodicThread(const char* name, void (*job)() noexcept, Serves serves = Serves::recording_threads) noexcept
      : name_(name), job_(job), serves_(serves) {}

  /// Starts it unless it runs, and says whether it does.
  bool start(std::chrono::milliseconds interval) noexcept;

  /// Has it end after its next turn.
  void stop() noexcept { wanted_ = false; }

  /// For the child of a fork(), which has no such thread.
  void forget() noexcept { runs_ = false; }

 private:
  void run(std::chrono::milliseconds interval) noexcept;
  [[nodiscard]] bool is_needed() const noexcept;

  const char* name_;
  void (*job_)() noexcept;
  Serves serves_;
  std::atomic<bool> wanted_{false};
  std::atomic<bool> runs_{false};
};

}  // namespace observatory::detail
