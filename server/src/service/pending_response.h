#pragma once

#include <observatory/server.h>

#include <memory>
#include <optional>

#include "process/deadline_clock.h"
#include "routes/exchange.h"
#include "service/worker.h"

namespace observatory::server_detail {

/// Takes an Exchange through its steps on a worker. The wait of `?seconds` is a deadline, so it occupies no thread.
/// Destroying it abandons the request. Threads: the I/O thread.
class PendingResponse {
 public:
  PendingResponse(std::shared_ptr<Exchange> exchange, Worker& worker, Instant now);
  PendingResponse(PendingResponse&&) = default;
  ~PendingResponse();

  /// The response, once there is one.
  std::optional<Response> advance(Instant now);

  [[nodiscard]] Instant deadline() const noexcept { return deadline_; }
  [[nodiscard]] bool has_window() const noexcept { return window_.count() != 0; }

 private:
  void start_step(Instant now);

  std::shared_ptr<Exchange> exchange_;  ///< Only the worker uses it while `job_` runs.
  Worker& worker_;
  std::chrono::nanoseconds window_;
  std::shared_ptr<const Job> job_;  ///< Null between a window's two steps.
  Instant deadline_;
};

}  // namespace observatory::server_detail
