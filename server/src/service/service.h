#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "net/listener.h"
#include "process/fork.h"
#include "routes/context.h"
#include "service/event_loop.h"

namespace observatory::server_detail {

/// Owns a running server. It stops at stop() or at exit(), and is inert in a child of fork().
/// Threads: any.
class Service {
 public:
  /// Throws std::runtime_error, worded for the user.
  static std::shared_ptr<Service> start(Listener listener, const std::shared_ptr<const RouteContext>& context);

  [[nodiscard]] bool is_serving() const noexcept { return process_.is_current_cached() && serving_; }
  void stop() noexcept;

 private:
  Service() = default;

  ProcessId process_;
  std::atomic<bool> serving_{false};
  std::mutex mutex_;
  std::shared_ptr<const RouteContext> context_;
  std::unique_ptr<EventLoop> loop_;
};

}  // namespace observatory::server_detail
