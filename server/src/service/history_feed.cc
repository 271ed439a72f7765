#include "service/history_feed.h"

#include <observatory/snapshot.h>

#include <utility>

#include "process/guarded_snapshot.h"
#include "prometheus/exposition.h"

namespace observatory::server_detail {
namespace {

constexpr std::chrono::seconds history_step{1};
/// How often metrics that did not fit are tried again. Listing them is most of a step's cost.
constexpr std::chrono::minutes metrics_retry_interval{1};

void add_history_step(const RouteContext& context, bool retry_metrics) noexcept {
  try {
    const History::Scope scope = context.history->scope();
    if (scope == History::Scope::nothing) return;
    const bool with_metrics = scope == History::Scope::all || retry_metrics;
    Snapshot taken = guarded_snapshot({.since_start = true,
                                       .slowest = false,
                                       .functions = context.history->keeps_functions(),
                                       .metrics = with_metrics,
                                       .threads = false},
                                      context.stopped);
    if (with_metrics) add_host_metrics(taken, context.prometheus, context.stopped);
    context.history->add(taken, with_metrics);
  } catch (...) {  // Out of memory. The next step covers this one's time too.
  }
}

}  // namespace

HistoryFeed::HistoryFeed(std::shared_ptr<const RouteContext> context) : context_(std::move(context)) {
  if (!context_->history) return;
  worker_.emplace("obs-history", [] {});
  due_ = deadline_clock::now();
  metrics_retry_due_ = due_ + metrics_retry_interval;
}

Instant HistoryFeed::advance(Instant now) {
  if (now < due_) return due_;
  // Steps that were missed are skipped, not made up in a burst.
  due_ += history_step * (1 + (now - due_) / history_step);
  if (job_ && !job_->done) return due_;
  const bool retry_metrics = now >= metrics_retry_due_;
  if (retry_metrics) metrics_retry_due_ = now + metrics_retry_interval;
  job_ = worker_->post([context = context_, retry_metrics] { add_history_step(*context, retry_metrics); });
  return due_;
}

void HistoryFeed::stop(Instant deadline) noexcept {
  if (worker_) worker_->stop(deadline);
}

}  // namespace observatory::server_detail
