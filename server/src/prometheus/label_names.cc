#include "prometheus/label_names.h"

#include <algorithm>
#include <array>
#include <span>
#include <string>

#include "base/utf8.h"
#include "prometheus/spelling.h"

namespace observatory::server_detail {
namespace {

bool has_label_named(std::span<const ExportedLabels::value_type> labels, std::string_view name) {
  return std::any_of(labels.begin(), labels.end(), [&](const auto& label) { return label.name == name; });
}

/// Returns whether it changed `name`.
template <class Taken>
bool prefix_until_unique(std::string& name, Taken taken) {
  const std::size_t size = name.size();
  while (taken(name)) name.insert(0, "exported_");
  return name.size() != size;
}

}  // namespace

ExportedLabels constant_labels(const PrometheusOptions& options, ExportProblems& problems) {
  constexpr std::array<std::string_view, 6> reserved{"phase", "path", "counter", "kind", "le", "quantile"};
  ExportedLabels labels;
  const auto taken = [&](std::string_view name) {
    return std::find(reserved.begin(), reserved.end(), name) != reserved.end() || has_label_named(labels, name);
  };
  for (const Label& label : options.labels) {
    std::string name = sanitize_label_name(label.name);
    if (prefix_until_unique(name, taken)) problems.label_renamed("PrometheusOptions::labels", label.name, name, false);
    labels.push_back({std::move(name), label.value});
    detail::repair_utf8(labels.back().value);
  }
  return labels;
}

void resolve_label_names(ExportedLabels& labels, const ExportedLabels& constants, const LabelOwner& owner,
                         ExportProblems& problems) {
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const auto taken = [&](std::string_view name) {
      return name == owner.reserved || has_label_named(constants, name) || has_label_named({labels.data(), i}, name);
    };
    std::string name = sanitize_label_name(labels[i].name);
    if (prefix_until_unique(name, taken)) {
      problems.label_renamed(describe(owner.host ? "the host's metric" : "metric", owner.metric), labels[i].name, name,
                             owner.host);
    }
    labels[i].name = std::move(name);
  }
}

}  // namespace observatory::server_detail
