#include "service/history_feed.h"

#include <observatory/snapshot.h>

#include <utility>

#include "process/guarded_snapshot.h"
#include "prometheus/exposition.h"

namespace observatory::server_detail {
namespace {

constexpr std::chrono::seconds history_step{1};
/// How often a program that was too large for its history is tried again.
constexpr std::chrono::minutes history_retry_interval{1};

void add_history_step(const RouteContext& context, bool retries) noexcept {
  try {
    if (context.history->is_too_large() && !retries) return;
    Snapshot taken = guarded_snapshot({.since_start = true, .slowest = false, .threads = false}, context.stopped);
    add_host_metrics(taken, context.prometheus, context.stopped);
    context.history->add(taken);
  } catch (...) {  // Out of memory. The next step covers this one's time too.
  }
}

}  // namespace

HistoryFeed::HistoryFeed(std::shared_ptr<const RouteContext> context) : context_(std::move(context)) {
  if (!context_->history) return;
  worker_.emplace("obs-history", [] {});
  due_ = deadline_clock::now();
  retry_due_ = due_ + history_retry_interval;
}

Instant HistoryFeed::advance(Instant now) {
  if (now < due_) return due_;
  // Steps that were missed are skipped, not made up in a burst.
  due_ += history_step * (1 + (now - due_) / history_step);
  if (job_ && !job_->done) return due_;
  const bool retries = now >= retry_due_;
  if (retries) retry_due_ = now + history_retry_interval;
  job_ = worker_->post([context = context_, retries] { add_history_step(*context, retries); });
  return due_;
}

void HistoryFeed::stop(Instant deadline) noexcept {
  if (worker_) worker_->stop(deadline);
}

}  // namespace observatory::server_detail
