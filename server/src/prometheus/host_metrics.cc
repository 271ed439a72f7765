#include "prometheus/host_metrics.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <unordered_set>
#include <utility>

#include "prometheus/host_families.h"
#include "prometheus/text_format.h"

namespace observatory::server_detail {
namespace {

Series host_series(const ExportedLabels& labels, double value) {
  std::vector<Label> list;
  list.reserve(labels.size());
  for (const auto& label : labels) list.push_back({label.name, label.value});
  Series series{Labels(std::move(list)), value};
  // The top bit keeps it apart from the ids that the core gives out.
  series.id = std::hash<std::string>{}(series_identity(labels)) | std::uint64_t{1} << 63U;
  return series;
}

Series host_counter_series(const ExportedLabels& labels, double value) {
  Series series = host_series(labels, value);
  if (value > 0) series.count = value < 0x1p64 ? static_cast<std::uint64_t>(value) : UINT64_MAX;
  return series;
}

Series host_histogram_series(const ExportedSeries& from) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  Series series = host_series(from.label, 0);
  series.sum = from.histogram.sample_sum;
  const auto add = [&series](double le, std::uint64_t cumulative) {
    series.buckets.push_back({le, std::max(cumulative, series.count) - series.count});
    series.count += series.buckets.back().count;
  };
  for (const auto& bucket : from.histogram.bucket) {
    if (bucket.upper_bound < infinity) add(bucket.upper_bound, bucket.cumulative_count);
  }
  add(infinity, from.histogram.sample_count);
  return series;
}

Metric host_metric(const ExportedFamily& family, std::string_view suffix, MetricType type) {
  std::string_view stem = family.name;
  if (stem.ends_with("_total")) stem.remove_suffix(std::string_view("_total").size());
  Unit unit = Unit::none;
  if (suffix != "_count" && stem.ends_with("_bytes")) unit = Unit::bytes;
  if (suffix != "_count" && stem.ends_with("_seconds")) unit = Unit::seconds;
  return {std::string(family.name).append(suffix), type, family.help, unit};
}

std::vector<Metric> summary_as_metrics(const ExportedFamily& family) {
  Metric quantiles = host_metric(family, "", MetricType::gauge);
  Metric count = host_metric(family, "_count", MetricType::counter);
  Metric sum = host_metric(family, "_sum", MetricType::counter);
  for (const ExportedSeries& from : family.metric) {
    for (const auto& quantile : from.summary.quantile) {
      ExportedLabels labels = from.label;
      labels.push_back({"quantile", host_number_text(quantile.quantile)});
      quantiles.series.push_back(host_series(labels, quantile.value));
    }
    count.series.push_back(host_counter_series(from.label, static_cast<double>(from.summary.sample_count)));
    sum.series.push_back(host_counter_series(from.label, from.summary.sample_sum));
  }
  return {std::move(quantiles), std::move(count), std::move(sum)};
}

std::vector<Metric> family_as_metrics(const ExportedFamily& family) {
  if (family.type == ExportedType::summary) return summary_as_metrics(family);
  std::vector<Metric> metrics{host_metric(family, "", MetricType::gauge)};
  Metric& metric = metrics[0];
  if (family.type == ExportedType::counter) metric.type = MetricType::counter;
  if (family.type == ExportedType::histogram) metric.type = MetricType::histogram;
  for (const ExportedSeries& from : family.metric) {
    if (family.type == ExportedType::counter) {
      metric.series.push_back(host_counter_series(from.label, from.counter.value));
    } else if (family.type == ExportedType::histogram) {
      metric.series.push_back(host_histogram_series(from));
    } else {
      metric.series.push_back(
          host_series(from.label, family.type == ExportedType::gauge ? from.gauge.value : from.untyped.value));
    }
  }
  return metrics;
}

}  // namespace

void append_host_metrics(std::vector<Metric>& metrics, const std::vector<ExportedFamily>& families) {
  std::unordered_set<std::string> names;
  for (const Metric& metric : metrics) names.insert(metric.name);
  for (const ExportedFamily& family : families) {
    for (Metric& metric : family_as_metrics(family)) {
      // Readers of a dump take a name to stand for one metric.
      while (!names.insert(metric.name).second) metric.name += " (host)";
      metrics.push_back(std::move(metric));
    }
  }
}

}  // namespace observatory::server_detail
