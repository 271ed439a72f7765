#pragma once

#include <memory>
#include <optional>

#include "process/deadline_clock.h"
#include "routes/context.h"
#include "service/worker.h"

namespace observatory::server_detail {

/// Adds a snapshot to the context's history once a second, on a worker of its own. Without a history it has no thread.
/// Threads: one at a time.
class HistoryFeed {
 public:
  explicit HistoryFeed(std::shared_ptr<const RouteContext> context);

  /// Starts a step if one is due, and returns when the next will be.
  Instant advance(Instant now);

  /// As Worker::stop().
  void stop(Instant deadline) noexcept;

 private:
  std::shared_ptr<const RouteContext> context_;
  std::optional<Worker> worker_;
  std::shared_ptr<const Job> job_;
  Instant due_ = Instant::max();
  Instant retry_due_{};
};

}  // namespace observatory::server_detail
