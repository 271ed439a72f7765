// For a host that already uses prometheus-cpp.
//
//   auto ours = observatory::make_collectable();  // Observatory's data on the host's Exposer or Gateway
//   exposer.RegisterCollectable(ours);
//
//   observatory::ServerOptions options;           // the host's Registry on Observatory's /metrics, JSON and page
//   options.prometheus.collectables = {registry};
#pragma once

#include <observatory/detail/config.h>
#include <observatory/prometheus_options.h>
#include <prometheus/collectable.h>
#include <prometheus/metric_family.h>

#include <memory>
#include <new>
#include <utility>
#include <vector>

namespace observatory {
namespace detail {

/// Inline, so that it is compiled with the host's version of prometheus-cpp.
class SnapshotCollectable final : public ::prometheus::Collectable {
 public:
  explicit SnapshotCollectable(PrometheusOptions options) noexcept : options_(std::move(options)) {}

  [[nodiscard]] std::vector<::prometheus::MetricFamily> Collect() const override {
    std::vector<::prometheus::MetricFamily> families;
    const bool whole = export_families(options_, [&families](const ExportedFamily& batch, bool first) {
      if (first) families.push_back({batch.name, batch.help, to_host_type<::prometheus::MetricType>(batch.type), {}});
      for (const ExportedSeries& series : batch.metric) copy_series(series, families.back().metric.emplace_back());
    });
    if (!whole) families.clear();
    return families;
  }

 private:
  PrometheusOptions options_;
};

}  // namespace detail

/// What /metrics holds, read anew by each Collect(). Keep the pointer: an Exposer or a Gateway holds it weakly.
/// Null if memory ran out. Threads: any, and so for Collect().
[[nodiscard]] inline std::shared_ptr<::prometheus::Collectable> make_collectable(
    const PrometheusOptions& options = {}) noexcept {
#ifdef __cpp_exceptions
  try {
    return std::make_shared<detail::SnapshotCollectable>(options);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
#else
  return std::make_shared<detail::SnapshotCollectable>(options);
#endif
}

}  // namespace observatory
