#pragma once

#include <observatory/snapshot.h>

#include <vector>

#include "prometheus/exported_family.h"

namespace observatory::server_detail {

/// Appends the host's families as a snapshot's metrics. A summary becomes a gauge by `quantile` and two counters.
void append_host_metrics(std::vector<Metric>& metrics, const std::vector<ExportedFamily>& families);

}  // namespace observatory::server_detail
