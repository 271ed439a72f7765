// Field numbers are those of metrics.proto in Prometheus' client model.
#include "prometheus/protobuf_format.h"

#include <algorithm>
#include <cstdint>
#include <protozero/buffer_string.hpp>
#include <protozero/pbf_builder.hpp>
#include <protozero/varint.hpp>
#include <utility>

#include "text/ascii.h"

namespace observatory::server_detail {
namespace {

using protozero::pbf_builder;
using protozero::pbf_tag_type;

enum class FamilyField : pbf_tag_type { name = 1, help = 2, type = 3, metric = 4 };
enum class MetricField : pbf_tag_type {
  label = 1,
  gauge = 2,
  counter = 3,
  summary = 4,
  untyped = 5,
  timestamp_ms = 6,
  histogram = 7
};
enum class LabelField : pbf_tag_type { name = 1, value = 2 };
enum class NumberField : pbf_tag_type { value = 1 };
enum class SummaryField : pbf_tag_type { sample_count = 1, sample_sum = 2, quantile = 3 };
enum class QuantileField : pbf_tag_type { quantile = 1, value = 2 };
enum class HistogramField : pbf_tag_type {
  sample_count = 1,
  sample_sum = 2,
  bucket = 3,
  schema = 5,
  zero_threshold = 6,
  zero_count = 7,
  positive_span = 12,
  positive_delta = 13,
};
enum class BucketField : pbf_tag_type { cumulative_count = 1, upper_bound = 2 };
enum class SpanField : pbf_tag_type { offset = 1, length = 2 };

/// The inverse of help_line()'s escapes.
std::string unescaped_help(std::string_view line) {
  std::string help;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const bool is_escape = line[i] == '\\' && i + 1 < line.size();
    if (is_escape) ++i;
    help += is_escape && line[i] == 'n' ? '\n' : line[i];
  }
  return help;
}

void add_number(pbf_builder<MetricField>& metric, MetricField field, ExportedSeries::Number number) {
  pbf_builder<NumberField>(metric, field).add_double(NumberField::value, number.value);
}

void add_summary(pbf_builder<MetricField>& metric, const ExportedSeries::Summary& summary) {
  pbf_builder<SummaryField> out(metric, MetricField::summary);
  out.add_uint64(SummaryField::sample_count, summary.sample_count);
  out.add_double(SummaryField::sample_sum, summary.sample_sum);
  for (const auto& each : summary.quantile) {
    pbf_builder<QuantileField> quantile(out, SummaryField::quantile);
    quantile.add_double(QuantileField::quantile, each.quantile);
    quantile.add_double(QuantileField::value, each.value);
  }
}

/// Spans list the runs of adjacent buckets by the gaps between them, and each count is given as a change.
void add_native_buckets(pbf_builder<HistogramField>& out, const ExportedSeries::Histogram& histogram) {
  constexpr int schema = 3;
  constexpr double zero_threshold = 0x1p-128;  // The client libraries' default.
  out.add_sint32(HistogramField::schema, schema);
  out.add_double(HistogramField::zero_threshold, zero_threshold);
  const auto& buckets = histogram.native_bucket;
  std::int32_t next_index = 0;
  for (std::size_t first = 0, end = 0; first < buckets.size(); first = end) {
    end = first + 1;
    while (end < buckets.size() && buckets[end].index == buckets[end - 1].index + 1) ++end;
    pbf_builder<SpanField> span(out, HistogramField::positive_span);
    span.add_sint32(SpanField::offset, buckets[first].index - next_index);
    span.add_uint32(SpanField::length, static_cast<std::uint32_t>(end - first));
    next_index = buckets[end - 1].index + 1;
  }
  std::uint64_t zeros = histogram.sample_count;
  std::uint64_t before = 0;
  for (const auto& bucket : buckets) {
    out.add_sint64(HistogramField::positive_delta,
                   static_cast<std::int64_t>(bucket.count - std::exchange(before, bucket.count)));
    zeros -= bucket.count;
  }
  out.add_uint64(HistogramField::zero_count, zeros);
}

void add_histogram(pbf_builder<MetricField>& metric, const ExportedSeries::Histogram& histogram) {
  pbf_builder<HistogramField> out(metric, MetricField::histogram);
  out.add_uint64(HistogramField::sample_count, histogram.sample_count);
  out.add_double(HistogramField::sample_sum, histogram.sample_sum);
  // Also beside native ones, for a scraper that stores none.
  for (const auto& each : histogram.bucket) {
    pbf_builder<BucketField> bucket(out, HistogramField::bucket);
    bucket.add_uint64(BucketField::cumulative_count, each.cumulative_count);
    bucket.add_double(BucketField::upper_bound, each.upper_bound);
  }
  if (histogram.is_native) add_native_buckets(out, histogram);
}

void add_series(pbf_builder<FamilyField>& family, ExportedType type, const ExportedSeries& series) {
  pbf_builder<MetricField> metric(family, FamilyField::metric);
  for (const auto& each : series.label) {
    pbf_builder<LabelField> label(metric, MetricField::label);
    label.add_string(LabelField::name, each.name);
    label.add_string(LabelField::value, each.value);
  }
  if (type == ExportedType::counter) add_number(metric, MetricField::counter, series.counter);
  if (type == ExportedType::gauge) add_number(metric, MetricField::gauge, series.gauge);
  if (type == ExportedType::untyped) add_number(metric, MetricField::untyped, series.untyped);
  if (type == ExportedType::summary) add_summary(metric, series.summary);
  if (type == ExportedType::histogram) add_histogram(metric, series.histogram);
  if (series.timestamp_ms != 0) metric.add_int64(MetricField::timestamp_ms, series.timestamp_ms);
}

}  // namespace

bool prefers_protobuf(std::string_view accept) {
  double own_weight = 0;
  double other_weight = 0;
  while (!accept.empty()) {
    std::string_view entry = ascii::take_until(accept, ',');
    const bool is_protobuf =
        ascii::equals_ignore_case(ascii::trimmed(ascii::take_until(entry, ';')), "application/vnd.google.protobuf");
    bool is_delimited = false;
    double weight = 1;
    while (!entry.empty()) {
      const std::string_view parameter = ascii::trimmed(ascii::take_until(entry, ';'));
      if (parameter.starts_with("q=")) weight = ascii::decimal(parameter.substr(2)).value_or(0);
      if (parameter == "encoding=delimited") is_delimited = true;
    }
    double& greatest = is_protobuf && is_delimited ? own_weight : other_weight;
    greatest = std::max(greatest, weight);
  }
  return own_weight > 0 && own_weight >= other_weight;
}

void ProtobufFormat::add(const ExportedFamily& batch, bool first) {
  if (first) end_family();
  pbf_builder<FamilyField> family(family_);
  if (first) {
    family.add_string(FamilyField::name, batch.name);
    family.add_string(FamilyField::help, unescaped_help(batch.help));
    family.add_enum(FamilyField::type, static_cast<std::int32_t>(batch.type));  // Both enums have one order.
  }
  for (const ExportedSeries& series : batch.metric) add_series(family, batch.type, series);
}

std::string ProtobufFormat::finish() && {
  end_family();
  return std::move(body_);
}

void ProtobufFormat::end_family() {
  if (family_.empty()) return;
  protozero::add_varint_to_buffer(&body_, family_.size());
  body_ += family_;
  family_.clear();
}

}  // namespace observatory::server_detail
