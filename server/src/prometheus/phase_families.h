#pragma once

#include <observatory/prometheus_options.h>
#include <observatory/snapshot.h>

#include "prometheus/batches.h"

namespace observatory::server_detail {

/// The `observatory_phase_*` families, and the time for which their self time was split.
void add_phase_families(Batches& out, const Snapshot& snapshot, const PrometheusOptions& options);

}  // namespace observatory::server_detail
