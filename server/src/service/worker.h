#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "process/deadline_clock.h"

namespace observatory::server_detail {

/// Work that owns everything it touches, since it may outlive the server.
struct Job {
  std::function<void()> run;      ///< Must not throw.
  std::atomic<bool> done{false};  ///< Storing it publishes what `run` wrote to whoever loads it.
};

/// A thread that runs jobs in order. They run the host's code, so nothing ever waits long for one.
/// Threads: one at a time.
class Worker {
 public:
  /// `after_job` is called on the worker's thread, and never once stop() has returned.
  Worker(const char* name, std::function<void()> after_job);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  /// Dropping the result cancels a job that has not started.
  [[nodiscard]] std::shared_ptr<const Job> post(std::function<void()> run);

  /// Drops the reference on the worker's thread, or with the worker if that comes first. If memory ran out, drops it
  /// now.
  void discard(std::shared_ptr<void> object) noexcept;

  /// Starts no more jobs. If one is still running at `deadline`, by the steady clock, the thread is left to end by
  /// itself.
  void stop(Instant deadline) noexcept;

 private:
  struct Queue;

  static void run_jobs(Queue& queue) noexcept;

  std::shared_ptr<Queue> queue_;
  std::thread thread_;
  std::vector<std::shared_ptr<const Job>> discards_;
};

}  // namespace observatory::server_detail
