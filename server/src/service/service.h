#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "process/descriptor.h"
#include "process/fork.h"
#include "routes/site.h"
#include "service/event_loop.h"

namespace observatory::server_detail {

/// A server's life in its process: it ends at stop() or at exit(), and does not reach into a child of fork().
/// Threads: any.
class Service {
 public:
  /// Throws std::runtime_error, worded for the user.
  static std::shared_ptr<Service> start(Descriptor listener, const std::shared_ptr<const Site>& site);

  [[nodiscard]] bool is_serving() const noexcept { return birthplace_.is_here() && serving_; }
  void stop() noexcept;

 private:
  Service() = default;

  Birthplace birthplace_;
  std::atomic<bool> serving_{false};
  std::mutex mutex_;
  std::shared_ptr<const Site> site_;
  std::unique_ptr<EventLoop> loop_;
};

}  // namespace observatory::server_detail
