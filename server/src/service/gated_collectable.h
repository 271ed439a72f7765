#pragma once

#include <prometheus/collectable.h>
#include <prometheus/metric_family.h>

#include <atomic>
#include <memory>
#include <utility>
#include <vector>

namespace observatory::server_detail {

/// A host's collectable that is no longer called once `stopped` is set. A job that outlasts stop() would otherwise go
/// on to call it, when the host may have destroyed what it reads. Threads: any.
class GatedCollectable final : public ::prometheus::Collectable {
 public:
  GatedCollectable(std::shared_ptr<const ::prometheus::Collectable> inner, const std::atomic<bool>& stopped) noexcept
      : inner_(std::move(inner)), stopped_(stopped) {}

  [[nodiscard]] std::vector<::prometheus::MetricFamily> Collect() const override {
    if (stopped_ || !inner_) return {};
    return inner_->Collect();
  }

 private:
  std::shared_ptr<const ::prometheus::Collectable> inner_;
  const std::atomic<bool>& stopped_;
};

}  // namespace observatory::server_detail
