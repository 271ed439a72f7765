// Reads the host's own prometheus-cpp registries.
#pragma once

#include <observatory/prometheus_options.h>

#include <string>
#include <vector>

#include "process/host_calls.h"
#include "prometheus/export_problems.h"
#include "prometheus/exported_family.h"
#include "prometheus/label_names.h"

namespace observatory::server_detail {

/// Runs each collectable. Families of one name and type are merged. In the result, texts are UTF-8, label names
/// are legal and a family's series are distinct. Each family's name and help are still as the host wrote them.
std::vector<ExportedFamily> host_families(const PrometheusOptions& options, const StopFlag& stopped,
                                          const ExportedLabels& constants, ExportProblems& problems);

/// The same for any order of the labels. An empty value counts as no label, as in Prometheus.
std::string series_identity(const ExportedLabels& labels);

}  // namespace observatory::server_detail
