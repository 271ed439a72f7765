#include "prometheus/host_families.h"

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

std::vector<ExportedFamily> collect_from_host(const PrometheusOptions& options, const StopFlag& stopped,
                                              ExportProblems& problems) {
  using Families = std::vector<ExportedFamily>;
  if (options.collectables.empty()) return {};
  const auto results = std::make_shared<std::vector<std::optional<Families>>>(options.collectables.size());
  std::vector<HostCall> calls;
  for (std::size_t i = 0; i < options.collectables.size(); ++i) {
    calls.push_back({options.collectables[i].get(), [results, i, collectable = options.collectables[i]] {
                       try {
                         (*results)[i] = collectable.read();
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

void normalize_host_series(ExportedFamily& family, const ExportedLabels& constants, ExportProblems& problems) {
  LabelOwner owner{family.name, {}, true};
  if (family.type == ExportedType::histogram) owner.reserved = "le";
  if (family.type == ExportedType::summary) owner.reserved = "quantile";
  std::unordered_set<std::string> seen;
  std::vector<ExportedSeries> kept;
  kept.reserve(family.metric.size());
  for (ExportedSeries& series : family.metric) {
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

std::vector<ExportedFamily> host_families(const PrometheusOptions& options, const StopFlag& stopped,
                                          const ExportedLabels& constants, ExportProblems& problems) {
  std::vector<ExportedFamily> families;
  std::map<std::pair<std::string, ExportedType>, std::size_t> places;
  for (ExportedFamily& family : collect_from_host(options, stopped, problems)) {
    const auto [place, added] = places.try_emplace({family.name, family.type}, families.size());
    if (added) {
      families.push_back(std::move(family));
    } else {
      std::move(family.metric.begin(), family.metric.end(), std::back_inserter(families[place->second].metric));
    }
  }
  for (ExportedFamily& family : families) {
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
