#include "service/service.h"

#include <algorithm>
#include <cstdlib>
#include <list>
#include <stdexcept>
#include <utility>

#include "http/httplib_adapter.h"
#include "platform/cancellation_guard.h"
#include "platform/exit_guard.h"
#include "platform/signal_blocker.h"
#include "process/deadline_clock.h"
#include "process/server_thread.h"

namespace observatory::server_detail {
namespace {

/// How long stop() waits for the I/O thread, which may need a lock that the caller holds, such as the allocator's.
constexpr std::chrono::seconds stop_timeout{2};
/// How long exit() waits for a job that outlasted stop(), before the host's statics are destroyed under it.
constexpr std::chrono::seconds exit_grace{1};

using Services = std::list<std::shared_ptr<Service>>;

// Both are guarded by ForkLock. The list is never destroyed, and is only spliced, which allocates nothing.
constinit Services* started_services = nullptr;
constinit bool process_is_exiting = false;

void stop_services_at_exit() noexcept {
  {
    const ForkLock fork_lock;
    process_is_exiting = true;  // The list no longer changes.
  }
  for (const auto& service : *started_services) service->stop();
  const Instant deadline = deadline_clock::now() + exit_grace;
  while (std::ranges::any_of(*started_services, &Service::has_jobs) && !detail::exit_interrupted_allocator() &&
         deadline_clock::now() < deadline) {
    deadline_clock::sleep_for(std::chrono::milliseconds(1));
  }
}

void stop_at_exit(const std::shared_ptr<Service>& service) {
  const bool httplib_alive = prepare_httplib();
  Services added{service};
  Services ended;
  auto spare = std::make_unique<Services>();
  {
    const ForkLock fork_lock;
    if (httplib_alive && !process_is_exiting) {
      if (started_services == nullptr) started_services = spare.release();
      for (auto next = started_services->begin(); next != started_services->end();) {
        const auto entry = next++;
        if (entry->use_count() == 1 && (*entry)->may_be_destroyed())
          ended.splice(ended.end(), *started_services, entry);
      }
      started_services->splice(started_services->end(), added);
    }
  }
  if (!added.empty()) throw std::runtime_error("Cannot start the server: the process is exiting.");
  if (spare) return;  // An earlier server made the list, and registered the handler.
  std::atexit(stop_services_at_exit);
}

/// A process whose main() has called pthread_exit() ends with its last thread. The library's own must not count: they
/// block every signal, so only SIGKILL would end it.
void exit_for_host() noexcept {
  static constinit std::atomic<bool> exiting{false};
  if (!exiting.exchange(true)) std::exit(0);
}

}  // namespace

std::shared_ptr<Service> Service::start(Listener listener, std::string url,
                                        const std::shared_ptr<const RouteContext>& context) {
  auto service = std::make_shared<Service>();
  service->url_ = std::move(url);
  service->jobs_ = context->stopped;
  auto loop = std::make_unique<EventLoop>(std::move(listener), context);
  const detail::SignalBlocker signal_blocker;
  const std::lock_guard lock(service->mutex_);
  stop_at_exit(service);
  std::thread thread = start_server_thread("obs-io", [service] { service->run(); });
  service->io_thread_ = thread.get_id();
  thread.detach();
  service->loop_ = std::move(loop);
  service->serving_ = true;
  return service;
}

void Service::run() noexcept {
  std::unique_lock lock(mutex_);
  EventLoop& running = *loop_;
  lock.unlock();
  const EventLoop::End end = running.run();
  serving_ = false;
  lock.lock();
  std::unique_ptr<EventLoop> loop = std::move(loop_);
  lock.unlock();
  loop.reset();  // A collectable's destructor is the host's code, and may call stop().
  lock.lock();
  io_thread_ = {};
  lock.unlock();
  loop_destroyed_.notify_all();
  if (end == EventLoop::End::host_has_ended) exit_for_host();
}

void Service::stop() noexcept {
  if (!process_.is_current()) return;
  const detail::CancellationGuard cancellation_guard;
  const detail::SignalBlocker signal_blocker;
  std::unique_lock lock(mutex_);
  serving_ = false;
  if (loop_) loop_->interrupt();
  if (io_thread_ == std::this_thread::get_id() || detail::exit_interrupted_allocator()) return;
  loop_destroyed_.wait_for(lock, stop_timeout, [this] { return io_thread_ == std::thread::id(); });
}

}  // namespace observatory::server_detail
