#include "platform/own_descriptors.h"

#include <semaphore.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <exception>
#include <memory>
#include <thread>
#include <utility>

#include "platform/quiet_thread.h"

namespace observatory::detail {
namespace {

class ThreadPair;

constinit std::atomic<bool> keeps_descriptors_apart{false};
OBS_DETAIL_TLS ThreadPair* thread_pair = nullptr;
OBS_DETAIL_TLS bool is_companion = false;

/// A quiet thread and its companion. One runs at a time, and each does the other's jobs while it waits for its own.
class ThreadPair {
 public:
  ThreadPair() {
    for (sem_t& turn : turns_) sem_init(&turn, 0, 0);
    companion_ = start_quiet_thread("obs-files", [this] {
      // close_range() with CLOSE_RANGE_UNSHARE. Before Linux 5.9 the table stays shared.
      syscall(436, 0, ~0U, 2);
      thread_pair = this;
      is_companion = true;
      serve();
    });
  }
  ThreadPair(const ThreadPair&) = delete;
  ThreadPair& operator=(const ThreadPair&) = delete;
  ~ThreadPair() {
    pass_turn(nullptr);
    companion_.join();
  }

  void run_on_other(const std::function<void()>& job) {
    pass_turn(&job);
    serve();
    if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
  }

 private:
  void pass_turn(const std::function<void()>* job) noexcept {
    job_ = job;
    sem_post(&turns_[is_companion ? 0 : 1]);
  }

  /// Until it gets its turn without a job.
  void serve() noexcept {
    for (;; pass_turn(nullptr)) {
      while (sem_wait(&turns_[is_companion ? 1 : 0]) != 0) {
      }
      if (job_ == nullptr) return;
      try {
        (*job_)();
      } catch (...) {
        thrown_ = std::current_exception();
      }
    }
  }

  std::array<sem_t, 2> turns_{};
  const std::function<void()>* job_ = nullptr;
  std::exception_ptr thrown_;
  std::thread companion_;
};

bool has_companion() noexcept try {
  if (thread_pair == nullptr) thread_pair = std::make_unique<ThreadPair>().release();
  return true;
} catch (...) {
  return false;
}

}  // namespace

void keep_descriptors_apart() noexcept { keeps_descriptors_apart = true; }

void with_own_descriptors(const std::function<void()>& job) {
  if (!keeps_descriptors_apart || !is_quiet_thread() || is_companion || !has_companion()) return job();
  thread_pair->run_on_other(job);
}

void with_hosts_descriptors(const std::function<void()>& job) { is_companion ? thread_pair->run_on_other(job) : job(); }

void end_companion_thread() noexcept {
  if (!is_companion) delete std::exchange(thread_pair, nullptr);
}

}  // namespace observatory::detail
