#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace observatory {

/// A thread that lives as long as this object and runs what it is given while the caller waits, so that a test
/// decides the interleaving.
class Worker {
 public:
  Worker() = default;
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    run([this] { done_ = true; });
    thread_.join();
  }

  void run(std::function<void()> job) {
    std::unique_lock lock(mutex_);
    job_ = std::move(job);
    changed_.notify_all();
    changed_.wait(lock, [this] { return !job_; });
  }

 private:
  void serve() {
    std::unique_lock lock(mutex_);
    while (!done_) {
      changed_.wait(lock, [this] { return static_cast<bool>(job_); });
      // A job takes the library's locks, and run() may be called under them.
      lock.unlock();
      job_();
      lock.lock();
      job_ = nullptr;
      changed_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::function<void()> job_;
  bool done_ = false;
  std::thread thread_{[this] { serve(); }};
};

}  // namespace observatory
