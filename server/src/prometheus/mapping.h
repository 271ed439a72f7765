// The one mapping from a Snapshot to Prometheus' families: /metrics, the Collectable and a push all use it.
#pragma once

#include <observatory/prometheus_options.h>
#include <observatory/snapshot.h>

#include <vector>

#include "process/host_calls.h"
#include "prometheus/batches.h"
#include "prometheus/export_problems.h"
#include "prometheus/exported_family.h"

namespace observatory::server_detail {

/// The snapshot that an export needs.
inline constexpr SnapshotOptions scraped_parts{.since_start = true, .slowest = false, .functions = false};

/// Hands `sink` every family, each name once, legal, and with its help escaped. This runs the host's collectables.
void map_to_families(const Snapshot& snapshot, const PrometheusOptions& options, const StopFlag& stopped,
                     FamilySink sink);

/// Finds what map_to_families() would rename or leave out, given `host` from host_families(), and maps no series.
void check_names(const Snapshot& snapshot, const PrometheusOptions& options, const ExportedLabels& constants,
                 const std::vector<ExportedFamily>& host, ExportProblems& problems);

}  // namespace observatory::server_detail
