#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "net/listener.h"
#include "platform/fork.h"
#include "routes/context.h"
#include "service/event_loop.h"

namespace observatory::server_detail {

/// A server's life. It stops at stop() or at exit(), and is inert in a child of fork().
///
/// exit() may come from a signal handler that has interrupted malloc(), so whoever stops a server frees nothing. The
/// I/O thread destroys the event loop, and the process keeps this object until a later start(). Threads: any.
class Service {
 public:
  /// Throws std::runtime_error, worded for the user.
  static std::shared_ptr<Service> start(Listener listener, std::string url,
                                        const std::shared_ptr<const RouteContext>& context);

  [[nodiscard]] const std::string& url() const noexcept { return url_; }
  [[nodiscard]] bool is_serving() const noexcept { return process_.is_current_cached() && serving_; }
  /// Whether a job of it may still run the host's code in this process.
  [[nodiscard]] bool has_jobs() const noexcept { return !jobs_.expired() && process_.is_current(); }
  /// A child of fork() must leak its parent's, which a thread that did not come along may have been changing.
  [[nodiscard]] bool may_be_destroyed() const noexcept { return jobs_.expired() && process_.is_current(); }

  /// Closes the port, and waits a bounded time for the rest.
  void stop() noexcept;

 private:
  void run() noexcept;

  ProcessId process_;
  std::string url_;
  std::weak_ptr<void> jobs_;  ///< Expires once the last job has ended and the context is destroyed.
  std::atomic<bool> serving_{false};
  std::mutex mutex_;  ///< Guards what follows.
  std::unique_ptr<EventLoop> loop_;
  std::thread::id io_thread_;  ///< Of no thread once the loop has been destroyed.
  std::condition_variable loop_destroyed_;
};

}  // namespace observatory::server_detail
