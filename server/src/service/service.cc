#include "service/service.h"

#include <cstdlib>
#include <list>
#include <stdexcept>
#include <utility>

#include "base/cancellation_guard.h"
#include "base/signal_blocker.h"
#include "http/httplib_adapter.h"
#include "process/deadline_clock.h"

namespace observatory::server_detail {
namespace {

/// How long exit() waits for a job that outlasted stop(), before the host's statics are destroyed under it.
constexpr std::chrono::seconds exit_grace{1};

struct StartedService {
  ProcessId process;
  std::weak_ptr<Service> service;
  std::weak_ptr<void> context;  ///< Expires once the last job has ended and the context is destroyed.
};
using StartedServices = std::list<StartedService>;

// Both are guarded by ForkLock. The list is never destroyed, and is only spliced, which allocates nothing.
constinit StartedServices* started_services = nullptr;
constinit bool process_is_exiting = false;

void stop_services_at_exit() noexcept {
  StartedServices stopping;
  {
    const ForkLock fork_lock;
    process_is_exiting = true;
    stopping.splice(stopping.end(), *started_services);
  }
  stopping.remove_if([](const StartedService& entry) { return !entry.process.is_current(); });
  for (const StartedService& entry : stopping) {
    if (const auto service = entry.service.lock()) service->stop();
  }
  const Instant deadline = deadline_clock::now() + exit_grace;
  for (const StartedService& entry : stopping) {
    while (!entry.context.expired() && deadline_clock::now() < deadline) {
      deadline_clock::sleep_for(std::chrono::milliseconds(1));
    }
  }
}

void stop_at_exit(const std::shared_ptr<Service>& service, const std::shared_ptr<const RouteContext>& context) {
  const bool httplib_alive = prepare_httplib();
  StartedServices added{{{}, service, context->stopped}};
  StartedServices ended;
  auto spare = std::make_unique<StartedServices>();
  {
    const ForkLock fork_lock;
    if (httplib_alive && !process_is_exiting) {
      if (started_services == nullptr) started_services = spare.release();
      for (auto next = started_services->begin(); next != started_services->end();) {
        if (const auto entry = next++; entry->context.expired()) ended.splice(ended.end(), *started_services, entry);
      }
      started_services->splice(started_services->end(), added);
    }
  }
  if (!added.empty()) throw std::runtime_error("Cannot start the server: the process is exiting.");
  if (spare) return;  // An earlier server made the list, and registered the handler.
  std::atexit(stop_services_at_exit);
}

}  // namespace

std::shared_ptr<Service> Service::start(Listener listener, const std::shared_ptr<const RouteContext>& context) {
  // A child of fork() leaks the service: its threads do not exist there, and may have left its state half changed.
  std::shared_ptr<Service> service(new Service, [](Service* ended) {
    ended->stop();
    if (ended->process_.is_current()) delete ended;
  });
  const detail::SignalBlocker signal_blocker;
  const std::lock_guard lock(service->mutex_);
  stop_at_exit(service, context);
  service->loop_ = std::make_unique<EventLoop>(std::move(listener), context, service->serving_);
  service->context_ = context;
  return service;
}

void Service::stop() noexcept {
  if (!process_.is_current()) return;
  const detail::CancellationGuard cancellation_guard;
  const detail::SignalBlocker signal_blocker;
  std::shared_ptr<const RouteContext> context;  // Outlives the lock: a collectable's destructor is the host's code.
  const std::lock_guard lock(mutex_);
  context.swap(context_);
  if (context) *context->stopped = true;
  loop_.reset();
}

}  // namespace observatory::server_detail
