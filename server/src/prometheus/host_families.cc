#include "prometheus/host_families.h"

#include <prometheus/collectable.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_set>
#include <utility>

#include "base/utf8.h"

namespace observatory::server_detail {
namespace {

/// From prometheus-cpp 1.1 there are Info families, which the text format has as gauges named `_info`.
template <class Family>
void convert_info_to_gauge(Family& family) {
  using Type = decltype(family.type);
  if constexpr (requires { Type::Info; }) {
    if (family.type != Type::Info) return;
    family.type = Type::Gauge;
    family.name += "_info";
    for (auto& series : family.metric) series.gauge.value = series.info.value;
  }
}

std::vector<::prometheus::MetricFamily> collect_from_host(const PrometheusOptions& options, const StopFlag& stopped,
                                                          ExportProblems& problems) {
  using Families = std::vector<::prometheus::MetricFamily>;
  if (options.collectables.empty()) return {};
  const auto results = std::make_shared<std::vector<std::optional<Families>>>(options.collectables.size());
  std::vector<HostCall> calls;
  for (std::size_t i = 0; i < options.collectables.size(); ++i) {
    calls.push_back({options.collectables[i].get(), [results, i, collectable = options.collectables[i]] {
                       try {
                         (*results)[i] = collectable ? collectable->Collect() : Families();
                       } catch (...) {  // The result stays absent.
                       }
                     }});
  }
  const std::vector<CallOutcome> outcomes = call_host(std::move(calls), stopped);
  Families all;
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    if (outcomes[i] == CallOutcome::stuck) problems.host_collect_stuck(i);
    if (outcomes[i] != CallOutcome::returned) continue;
    if (auto& families = (*results)[i]) {
      std::ranges::move(*families, std::back_inserter(all));
    } else {
      problems.host_collect_failed(i);
    }
  }
  return all;
}

void normalize_host_series(::prometheus::MetricFamily& family, const ExportedLabels& constants,
                           ExportProblems& problems) {
  LabelOwner owner{family.name, {}, true};
  if (family.type == ::prometheus::MetricType::Histogram) owner.reserved = "le";
  if (family.type == ::prometheus::MetricType::Summary) owner.reserved = "quantile";
  std::unordered_set<std::string> seen;
  std::vector<::prometheus::ClientMetric> kept;
  kept.reserve(family.metric.size());
  for (::prometheus::ClientMetric& series : family.metric) {
    // A series that already has a constant label, value and all, gets it once.
    std::erase_if(series.label, [&](const auto& label) {
      return std::find(constants.begin(), constants.end(), label) != constants.end();
    });
    resolve_label_names(series.label, constants, owner, problems);
    for (auto& label : series.label) detail::repair_utf8(label.value);
    if (seen.insert(series_identity(series.label)).second) {
      kept.push_back(std::move(series));
    } else {
      problems.host_series_repeated(family.name);
    }
  }
  family.metric = std::move(kept);
}

}  // namespace

std::vector<::prometheus::MetricFamily> host_families(const PrometheusOptions& options, const StopFlag& stopped,
                                                      const ExportedLabels& constants, ExportProblems& problems) {
  std::vector<::prometheus::MetricFamily> families;
  std::map<std::pair<std::string, ::prometheus::MetricType>, std::size_t> places;
  for (::prometheus::MetricFamily& family : collect_from_host(options, stopped, problems)) {
    convert_info_to_gauge(family);
    const auto [place, added] = places.try_emplace({family.name, family.type}, families.size());
    if (added) {
      families.push_back(std::move(family));
    } else {
      std::move(family.metric.begin(), family.metric.end(), std::back_inserter(families[place->second].metric));
    }
  }
  for (::prometheus::MetricFamily& family : families) {
    detail::repair_utf8(family.name);
    detail::repair_utf8(family.help);
    normalize_host_series(family, constants, problems);
  }
  return families;
}

std::string series_identity(const ExportedLabels& labels) {
  std::vector<const ExportedLabels::value_type*> sorted;
  for (const auto& label : labels) {
    if (!label.value.empty()) sorted.push_back(&label);
  }
  std::sort(sorted.begin(), sorted.end(), [](const auto* a, const auto* b) { return a->name < b->name; });
  std::string identity;
  for (const auto* label : sorted) identity.append(label->name).append(1, '\0').append(label->value).append(1, '\0');
  return identity;
}

}  // namespace observatory::server_detail
