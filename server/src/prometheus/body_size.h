#pragma once

#include <observatory/prometheus_options.h>
#include <observatory/snapshot.h>

#include <cstddef>

namespace observatory::server_detail {

/// What to reserve for /metrics. A body that grows is copied, and held twice meanwhile, so this errs a little on the
/// high side. It reads an evenly spread sample of each metric's series.
std::size_t expected_body_bytes(const Snapshot& snapshot, const PrometheusOptions& options);

}  // namespace observatory::server_detail
