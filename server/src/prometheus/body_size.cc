#include "prometheus/body_size.h"

#include <algorithm>
#include <vector>

#include "prometheus/spelling.h"
#include "prometheus/text_format.h"

namespace observatory::server_detail {
namespace {

template <class List>
std::size_t written_label_bytes(const List& labels) {
  std::size_t bytes = 0;
  for (const Label& label : labels) bytes += label.name.size() + label.value.size() + sizeof("=\"\"");
  return bytes;
}

/// `every_line` is the size of what all lines of the metric have: its name and the constant labels.
std::size_t written_series_bytes(const Series& series, std::size_t every_line) {
  const std::size_t line = every_line + written_label_bytes(series.labels) + sizeof("{ ");
  if (series.buckets.empty()) return line + number_text(series.value).size();
  const std::size_t bucket = sizeof("_bucket,le=\"0.000125\"") + number_text(static_cast<double>(series.count)).size();
  return (series.buckets.size() + 2) * (line + bucket);
}

/// Allows for a histogram and a few other lines for each path that has series of its own.
std::size_t expected_phase_bytes(const std::vector<PhaseStats>& phases, std::size_t max_paths, std::size_t constants) {
  std::size_t bytes = 0;
  for (const PhaseStats& phase : phases) {
    const std::size_t lines = phase.id <= max_paths ? 42 : 4;
    bytes += lines * (80 + phase.name.size() + constants) + expected_phase_bytes(phase.children, max_paths, constants);
  }
  return bytes;
}

}  // namespace

std::size_t expected_body_bytes(const Snapshot& snapshot, const PrometheusOptions& options) {
  const std::size_t constants = written_label_bytes(options.labels);
  std::size_t bytes = std::size_t{16} << 10U;
  for (const Metric& metric : snapshot.metrics) {
    const std::size_t count = metric.series.size();
    if (count == 0) continue;
    const std::size_t name = exported_name(metric, options.prefix).size();
    const std::size_t samples = std::min<std::size_t>(count, 31);
    std::size_t sampled = 0;
    for (std::size_t i = 0; i < samples; ++i) {
      sampled += written_series_bytes(metric.series[i * count / samples], name + constants);
    }
    bytes += sampled * count / samples + sizeof("# HELP  \n# TYPE  histogram") + 2 * name +
             (metric.help.empty() ? metric.name : metric.help).size();
  }
  return bytes + bytes / 32 + expected_phase_bytes(snapshot.phases, options.max_paths, constants);
}

}  // namespace observatory::server_detail
