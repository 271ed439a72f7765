#include "prometheus/library_families.h"

#include <algorithm>
#include <array>
#include <string>

namespace observatory::server_detail {
namespace {

struct FamilyDefinition {
  std::string_view name;
  ExportedType type;
  std::array<std::string_view, 3> labels;
  std::string_view help;
};

constexpr std::string_view library_prefix = "observatory_";
constexpr std::array<std::string_view, 3> by_path{"phase", "path"};
constexpr std::array<std::string_view, 3> by_name{"phase"};

// In the order of LibraryFamily.
constexpr auto family_definitions = [] {
  constexpr std::array<std::string_view, 3> by_counter{"phase", "path", "counter"};
  constexpr std::array<std::string_view, 3> by_build{"version", "compiler", "clock"};
  return std::to_array<FamilyDefinition>({
      {"phase_counts_total", ExportedType::counter, by_counter,
       "What was added to a counter while a phase was innermost."},
      {"phase_idle_seconds_total", ExportedType::counter, by_path, "The self time of a phase that waits for work."},
      {"phase_duration_seconds", ExportedType::histogram, by_name, "Finished calls of a phase, start to end."},
      {"phase_stalled_threads", ExportedType::gauge, by_name, "Threads inside a call that is open past its budget."},
      {"cpu_profiled_seconds_total",
       ExportedType::counter,
       {},
       "Time for which blocked and preempted time were measured."},
      {"problems_total",
       ExportedType::counter,
       {"kind"},
       "Misuses and limits reached. /stats.json names the culprits."},
      {"build_info", ExportedType::gauge, by_build,
       "Observatory's version, the compiler that built it and the clock in use."},
      {"scrapes_total", ExportedType::counter, {}, "Exports to Prometheus before this one."},
      {"scrape_seconds_total", ExportedType::counter, {}, "Time spent making the exports before this one."},
  });
}();
static_assert(family_definitions.size() == static_cast<std::size_t>(LibraryFamily::scrape_seconds) + 1);

void start_defined_family(Batches& out, const FamilyDefinition& definition, bool estimated) {
  ExportedLabels labels;
  for (const std::string_view name : definition.labels) {
    if (!name.empty()) labels.push_back({std::string(name), {}});
  }
  // A constant label such as `version` is no mistake, and only the build's labels can meet one.
  ExportProblems ignored;
  resolve_label_names(labels, out.constants(), {}, ignored);
  out.start(std::string(library_prefix).append(definition.name),
            std::string(definition.help).append(estimated ? " Estimated by sampling." : ""), definition.type, labels);
}

}  // namespace

void start_family(Batches& out, LibraryFamily family) {
  start_defined_family(out, family_definitions[static_cast<std::size_t>(family)], false);
}

void start_family(Batches& out, const detail::Measure& measure, bool sampled) {
  const detail::MeasureExport& family = measure.prometheus;
  const ExportedType type =
      measure.aggregation == detail::Aggregation::sum ? ExportedType::counter : ExportedType::gauge;
  start_defined_family(out, {family.name, type, family.by == detail::SeriesBy::path ? by_path : by_name, family.help},
                       sampled && family.sampled);
}

bool is_library_name(std::string_view sample_name) noexcept {
  if (!sample_name.starts_with(library_prefix)) return false;
  sample_name.remove_prefix(library_prefix.size());
  const auto is_its_name = [&](const detail::Measure& measure) { return measure.prometheus.name == sample_name; };
  if (!sample_name.empty() && std::ranges::any_of(detail::measures, is_its_name)) return true;
  return std::any_of(family_definitions.begin(), family_definitions.end(), [&](const FamilyDefinition& family) {
    if (!sample_name.starts_with(family.name)) return false;
    const std::string_view rest = sample_name.substr(family.name.size());
    const bool histogram = family.type == ExportedType::histogram;
    return rest.empty() || (histogram && (rest == "_count" || rest == "_sum" || rest == "_bucket"));
  });
}

}  // namespace observatory::server_detail
