#include "service/worker.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <new>
#include <utility>

#include "process/server_thread.h"

namespace observatory::server_detail {

struct Worker::Queue {
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::weak_ptr<Job>> jobs;
  std::function<void()> after_job;
  bool busy = false;
  bool stopped = false;
};

Worker::Worker(const char* name, std::function<void()> after_job) : queue_(std::make_shared<Queue>()) {
  queue_->after_job = std::move(after_job);
  thread_ = start_server_thread(name, [queue = queue_] { run_jobs(*queue); });
}

Worker::~Worker() { stop(Instant()); }

std::shared_ptr<const Job> Worker::post(std::function<void()> run) {
  auto job = std::make_shared<Job>();
  job->run = std::move(run);
  {
    const std::lock_guard lock(queue_->mutex);
    // Keeps the queue bounded while a job blocks and clients come and go.
    std::erase_if(queue_->jobs, [](const std::weak_ptr<Job>& queued) { return queued.expired(); });
    queue_->jobs.push_back(job);
  }
  queue_->changed.notify_all();
  return job;
}

void Worker::discard(std::shared_ptr<void> object) noexcept {
  try {
    std::erase_if(discards_, [](const std::shared_ptr<const Job>& job) { return job->done.load(); });
    discards_.push_back(post([object = std::move(object)]() mutable { object.reset(); }));
  } catch (const std::bad_alloc&) {  // The reference has been dropped.
  }
}

void Worker::stop(Instant deadline) noexcept {
  if (!thread_.joinable()) return;
  std::unique_lock lock(queue_->mutex);
  queue_->stopped = true;
  queue_->changed.notify_all();
  const bool idle = queue_->changed.wait_until(lock, deadline, [this] { return !queue_->busy; });
  lock.unlock();
  if (idle) {
    thread_.join();
  } else {
    thread_.detach();
  }
}

void Worker::run_jobs(Queue& queue) noexcept {
  std::unique_lock lock(queue.mutex);
  while (true) {
    queue.changed.wait(lock, [&] { return queue.stopped || !queue.jobs.empty(); });
    if (queue.stopped) return;
    std::shared_ptr<Job> job = queue.jobs.front().lock();
    queue.jobs.pop_front();
    if (!job) continue;
    queue.busy = true;
    lock.unlock();
    job->run();
    job->done = true;
    job.reset();
    lock.lock();
    queue.busy = false;
    if (queue.stopped) {
      queue.changed.notify_all();
    } else {
      queue.after_job();
    }
  }
}

}  // namespace observatory::server_detail
