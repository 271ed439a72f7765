#include "service/history_feed.h"

#include <observatory/snapshot.h>

#include <utility>

#include "process/snapshot_check.h"
#include "prometheus/exposition.h"

namespace observatory::server_detail {
namespace {

constexpr std::chrono::seconds history_step{1};

void add_history_step(const RouteContext& context) noexcept {
  try {
    Snapshot taken = throw_if_failed(snapshot({.since_start = true, .slowest = false}));
    add_host_metrics(taken, context.prometheus);
    context.history->add(taken);
  } catch (...) {  // Out of memory. The next step covers this one's time too.
  }
}

}  // namespace

HistoryFeed::HistoryFeed(std::shared_ptr<const RouteContext> context) : context_(std::move(context)) {
  if (!context_->history) return;
  worker_.emplace("obs-history", [] {});
  due_ = deadline_clock::now();
}

Instant HistoryFeed::advance(Instant now) {
  if (now < due_) return due_;
  // Steps that were missed are skipped, not made up in a burst.
  due_ += history_step * (1 + (now - due_) / history_step);
  if (!job_ || job_->done) job_ = worker_->post([context = context_] { add_history_step(*context); });
  return due_;
}

void HistoryFeed::stop(Instant deadline) noexcept {
  if (worker_) worker_->stop(deadline);
}

}  // namespace observatory::server_detail
