// What the routes need from the Prometheus side. Threads: any. Each may throw std::bad_alloc.
#pragma once

#include <observatory/prometheus_options.h>
#include <observatory/snapshot.h>

#include <string>

#include "process/host_calls.h"
#include "prometheus/text_format.h"

namespace observatory::server_detail {

/// The body of /metrics as of now, in text format 0.0.4. It takes the snapshot itself, so that the scrape's cost
/// includes it. This runs the host's collectables.
std::string scrape(const PrometheusOptions& options, const WantedNames& wanted, const StopFlag& stopped);

/// The same in the protobuf format, with every family.
std::string scrape_as_protobuf(const PrometheusOptions& options, const StopFlag& stopped);

/// Appends the metrics of the host's collectables, for the JSON and text reports, and the problems that they cause.
/// This runs the host's code.
void add_host_metrics(Snapshot& snapshot, const PrometheusOptions& options, const StopFlag& stopped);

/// Appends a problem for what /metrics has to rename or leave out. Call it before add_host_metrics().
void add_export_problems(Snapshot& snapshot, const PrometheusOptions& options);

}  // namespace observatory::server_detail
