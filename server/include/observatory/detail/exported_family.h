// Prometheus' data model, as the server holds it. The layout of prometheus-cpp's own structs changes between versions,
// so the compiled library never touches them: only templates that the host instantiates do, with the host's headers.
// Members are named as in prometheus-cpp, so that one template copies both ways.
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace observatory::detail {

enum class ExportedType : std::uint8_t { counter, gauge, summary, untyped, histogram };

struct ExportedSeries {
  struct Label {
    std::string name{};
    std::string value{};

    bool operator==(const Label& other) const noexcept { return name == other.name && value == other.value; }
  };
  struct Number {
    double value = 0;
  };
  struct Quantile {
    double quantile = 0;
    double value = 0;
  };
  struct Summary {
    std::uint64_t sample_count = 0;
    double sample_sum = 0;
    std::vector<Quantile> quantile{};
  };
  struct Bucket {
    std::uint64_t cumulative_count = 0;
    double upper_bound = 0;
  };
  /// Observations above 2^((index - 1) / 8) and up to 2^(index / 8), which is Prometheus' schema 3.
  struct NativeBucket {
    std::int32_t index = 0;
    std::uint64_t count = 0;
  };
  struct Histogram {
    std::uint64_t sample_count = 0;
    double sample_sum = 0;
    std::vector<Bucket> bucket{};
    bool is_native = false;
    std::vector<NativeBucket> native_bucket{};  ///< Rising. The observations that are in none were zero.
  };

  std::vector<Label> label{};
  Number counter{};
  Number gauge{};
  Number untyped{};
  Summary summary{};
  Histogram histogram{};
  std::int64_t timestamp_ms = 0;
};

struct ExportedFamily {
  std::string name{};
  std::string help{};
  ExportedType type = ExportedType::untyped;
  std::vector<ExportedSeries> metric{};
  bool of_host = false;  ///< It came from one of the host's collectables.
};

/// One is an ExportedSeries, and the other a prometheus::ClientMetric.
template <class From, class To>
void copy_series(const From& from, To& to) {
  to.label.reserve(from.label.size());
  for (const auto& label : from.label) to.label.push_back({label.name, label.value});
  to.counter.value = from.counter.value;
  to.gauge.value = from.gauge.value;
  to.untyped.value = from.untyped.value;
  to.summary.sample_count = from.summary.sample_count;
  to.summary.sample_sum = from.summary.sample_sum;
  for (const auto& each : from.summary.quantile) to.summary.quantile.push_back({each.quantile, each.value});
  to.histogram.sample_count = from.histogram.sample_count;
  to.histogram.sample_sum = from.histogram.sample_sum;
  to.histogram.bucket.reserve(from.histogram.bucket.size());
  for (const auto& each : from.histogram.bucket)
    to.histogram.bucket.push_back({each.cumulative_count, each.upper_bound});
  to.timestamp_ms = from.timestamp_ms;
}

/// `Type` is prometheus::MetricType.
template <class Type>
constexpr Type to_host_type(ExportedType type) noexcept {
  if (type == ExportedType::counter) return Type::Counter;
  if (type == ExportedType::gauge) return Type::Gauge;
  if (type == ExportedType::summary) return Type::Summary;
  return type == ExportedType::histogram ? Type::Histogram : Type::Untyped;
}

template <class Type, class = void>
inline constexpr bool has_info_type = false;
template <class Type>
inline constexpr bool has_info_type<Type, std::void_t<decltype(Type::Info)>> = true;

/// `Family` is prometheus::MetricFamily.
template <class Family>
ExportedFamily from_host_family(const Family& from) {
  using Type = decltype(from.type);
  ExportedFamily family{from.name, from.help, ExportedType::untyped, {}, true};
  for (const auto type : {ExportedType::counter, ExportedType::gauge, ExportedType::summary, ExportedType::histogram}) {
    if (from.type == to_host_type<Type>(type)) family.type = type;
  }
  family.metric.reserve(from.metric.size());
  for (const auto& series : from.metric) copy_series(series, family.metric.emplace_back());
  // From prometheus-cpp 1.1 there are Info families, which the text format has as gauges named `_info`.
  if constexpr (has_info_type<Type>) {
    if (from.type == Type::Info) {
      family.type = ExportedType::gauge;
      family.name += "_info";
      auto exported = family.metric.begin();
      for (const auto& series : from.metric) (exported++)->gauge.value = series.info.value;
    }
  }
  return family;
}

}  // namespace observatory::detail
