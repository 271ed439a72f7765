#include <observatory/prometheus.h>

#include <new>
#include <utility>
#include <vector>

#include "base/cancellation_guard.h"
#include "process/guarded_snapshot.h"
#include "prometheus/mapping.h"
#include "prometheus/scrape_cost.h"

namespace observatory {
namespace {

class SnapshotCollectable final : public ::prometheus::Collectable {
 public:
  explicit SnapshotCollectable(PrometheusOptions options) : options_(std::move(options)) {}

  [[nodiscard]] std::vector<::prometheus::MetricFamily> Collect() const override {
    const detail::CancellationGuard cancellation_guard;
    const server_detail::ScrapeTimer timer;
    std::vector<::prometheus::MetricFamily> families;
    const auto gather = [&families](const ::prometheus::MetricFamily& batch, bool first) {
      if (first) return families.push_back(batch);
      families.back().metric.insert(families.back().metric.end(), batch.metric.begin(), batch.metric.end());
    };
    try {
      server_detail::map_to_families(server_detail::guarded_snapshot({.since_start = true, .slowest = false}, nullptr),
                                     options_, nullptr, gather);
    } catch (const std::bad_alloc&) {
      return {};  // The caller may be built without exceptions.
    }
    return families;
  }

 private:
  PrometheusOptions options_;
};

}  // namespace

std::shared_ptr<::prometheus::Collectable> make_collectable(const PrometheusOptions& options) noexcept {
  try {
    return std::make_shared<SnapshotCollectable>(options);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

}  // namespace observatory
