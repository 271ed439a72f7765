// Keeps the label names of a series legal and distinct.
#pragma once

#include <observatory/prometheus_options.h>

#include <string_view>
#include <vector>

#include "prometheus/export_problems.h"
#include "prometheus/exported_family.h"

namespace observatory::server_detail {

using ExportedLabels = std::vector<ExportedSeries::Label>;

/// The labels that every series gets. One is renamed if it clashes with a label of the library's own series.
ExportedLabels constant_labels(const PrometheusOptions& options, ExportProblems& problems);

struct LabelOwner {
  std::string_view metric;
  std::string_view reserved;  ///< `le` for a histogram, `quantile` for a summary.
  bool host = false;
};

/// Makes the names legal. One that is reserved, constant or repeated gets `exported_` before it, as in Prometheus.
void resolve_label_names(ExportedLabels& labels, const ExportedLabels& constants, const LabelOwner& owner,
                         ExportProblems& problems);

}  // namespace observatory::server_detail
