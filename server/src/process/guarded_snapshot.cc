#include "process/guarded_snapshot.h"

#include <utility>

#include "base/snapshot_delegate.h"
#include "process/snapshot_check.h"

namespace observatory::server_detail {
namespace {

/// This thread's delegate while it lives.
class GuardingDelegate final : public detail::SnapshotDelegate {
 public:
  GuardingDelegate(const StopFlag& stopped, WithMetrics metrics, WithThreads threads) noexcept
      : stopped_(stopped), metrics_(metrics), threads_(threads) {}
  GuardingDelegate(const GuardingDelegate&) = delete;
  GuardingDelegate& operator=(const GuardingDelegate&) = delete;
  ~GuardingDelegate() override { detail::snapshot_delegate() = outer_; }

  [[nodiscard]] bool wants_metrics() const noexcept override { return metrics_ == WithMetrics::yes; }
  [[nodiscard]] bool wants_threads() const noexcept override { return threads_ == WithThreads::yes; }

  void read_callbacks(std::span<detail::CallbackReading> readings) override {
    const auto values = std::make_shared<std::vector<std::optional<double>>>(readings.size());
    std::vector<HostCall> calls;
    calls.reserve(readings.size());
    for (std::size_t i = 0; i < readings.size(); ++i) {
      calls.push_back({readings[i].identity, [values, i, read = readings[i].read, metric = readings[i].metric] {
                         (*values)[i] = read(*metric);
                       }});
    }
    const std::vector<CallOutcome> outcomes = call_host(std::move(calls), stopped_);
    for (std::size_t i = 0; i < readings.size(); ++i) {
      if (outcomes[i] == CallOutcome::returned) readings[i].value = (*values)[i];
      readings[i].stuck = outcomes[i] == CallOutcome::stuck;
    }
  }

 private:
  const StopFlag& stopped_;
  WithMetrics metrics_;
  WithThreads threads_;
  detail::SnapshotDelegate* outer_ = std::exchange(detail::snapshot_delegate(), this);
};

}  // namespace

Snapshot guarded_snapshot(SnapshotOptions options, const StopFlag& stopped, WithMetrics metrics, WithThreads threads) {
  if (metrics == WithMetrics::no) options.callbacks = false;
  GuardingDelegate delegate(stopped, metrics, threads);
  return throw_if_failed(snapshot(options));
}

}  // namespace observatory::server_detail
