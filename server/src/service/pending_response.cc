#include "service/pending_response.h"

#include <utility>

#include "http/limits.h"
#include "http/responses.h"

namespace observatory::server_detail {

PendingResponse::PendingResponse(std::shared_ptr<Exchange> exchange, Worker& worker, Instant now)
    : exchange_(std::move(exchange)), worker_(worker), window_(exchange_->window()) {
  start_step(now);
}

PendingResponse::~PendingResponse() {
  job_.reset();
  if (exchange_ && exchange_->profiles()) worker_.discard(std::move(exchange_));
}

void PendingResponse::start_step(Instant now) {
  job_ = worker_.post([exchange = exchange_] { exchange->step(); });
  deadline_ = now + http_limits::step_timeout;
}

std::optional<Response> PendingResponse::advance(Instant now) {
  if (job_ && job_->done) {
    if (exchange_->response()) return std::move(exchange_->response());
    job_.reset();
    deadline_ = deadline_clock::now() + window_;  // `now` may precede the first snapshot.
  } else if (now >= deadline_) {
    if (job_) return error_response(503, "No reply was ready in 10 s. The program or the server is overloaded.");
    start_step(now);
  }
  return std::nullopt;
}

}  // namespace observatory::server_detail
