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

namespace observatory {

/// What /metrics holds, read anew by each Collect(). Keep the pointer: an Exposer or a Gateway holds it weakly.
/// Null if memory ran out. Threads: any, and so for Collect().
[[nodiscard]] OBS_DETAIL_API std::shared_ptr<::prometheus::Collectable> make_collectable(
    const PrometheusOptions& options = {}) noexcept;

}  // namespace observatory
