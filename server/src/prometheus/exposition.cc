#include "prometheus/exposition.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "prometheus/host_families.h"
#include "prometheus/host_metrics.h"
#include "prometheus/mapping.h"
#include "prometheus/scrape_cost.h"
#include "prometheus/text_format.h"
#include "routes/whole_snapshot.h"

namespace observatory::detail {
namespace {

/// Of up to 32 series, evenly spread, so that one long label does not decide.
std::size_t mean_label_bytes(const std::vector<Series>& series) {
  const std::size_t samples = std::min<std::size_t>(series.size(), 32);
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < samples; ++i) {
    for (const Label& label : series[i * series.size() / samples].labels)
      bytes += label.name.size() + label.value.size() + 4;
  }
  return (bytes + samples - 1) / samples;
}

/// Errs on the high side: pages that are never written cost nothing, while growing copies the body and holds it twice.
std::size_t expected_body_bytes(const Snapshot& snapshot, const PrometheusOptions& options) {
  std::size_t every_line = options.prefix.size() + 24;
  for (const Label& label : options.labels) every_line += label.name.size() + label.value.size() + 4;
  std::size_t bytes = std::size_t{16} << 10U;
  for (const Metric& metric : snapshot.metrics) {
    if (metric.series.empty()) continue;
    const std::size_t buckets = metric.series.front().buckets.size();
    const std::size_t line =
        every_line + metric.name.size() + mean_label_bytes(metric.series) + (buckets == 0 ? 0 : 12);
    const std::size_t lines = metric.series.size() * (buckets == 0 ? 1 : buckets + 2);
    bytes += lines * line + 2 * (options.prefix.size() + metric.name.size()) + metric.help.size() + 48;
    if (metric.help.empty()) bytes += metric.name.size();
  }
  return bytes;
}

}  // namespace

std::string scrape(const PrometheusOptions& options) {
  const ScrapeTimer timer;
  const Snapshot now = whole(snapshot({.since_start = true, .slowest = false}));
  TextFormat text(expected_body_bytes(now, options));
  map_to_families(now, options, [&text](const auto& batch, bool first) { text.add(batch, first); });
  return std::move(text).finish();
}

void add_host_metrics(Snapshot& snapshot, const PrometheusOptions& options) {
  if (options.collectables.empty()) return;
  ExportProblems problems;
  const ExportedLabels constants = constant_labels(options, problems);
  const std::vector<::prometheus::MetricFamily> host = host_families(options, constants, problems);
  check_names(snapshot, options, constants, host, problems);
  snapshot.problems.insert(snapshot.problems.end(), problems.host().begin(), problems.host().end());
  append_host_metrics(snapshot.metrics, host);
}

void add_export_problems(Snapshot& snapshot, const PrometheusOptions& options) {
  ExportProblems problems;
  check_names(snapshot, options, constant_labels(options, problems), {}, problems);
  snapshot.problems.insert(snapshot.problems.end(), problems.own().begin(), problems.own().end());
}

}  // namespace observatory::detail
