#include "prometheus/mapping.h"

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "prometheus/host_families.h"
#include "prometheus/library_families.h"
#include "prometheus/name_claims.h"
#include "prometheus/phase_families.h"
#include "prometheus/process_families.h"
#include "prometheus/scrape_cost.h"
#include "prometheus/spelling.h"

namespace observatory::server_detail {
namespace {

ExportedType family_type(MetricType type) {
  if (type == MetricType::counter) return ExportedType::counter;
  return type == MetricType::gauge ? ExportedType::gauge : ExportedType::histogram;
}

/// Assigns exported names. The host's metrics must claim theirs before the program's: its dashboards are older, and
/// they would otherwise lose a metric whenever the program first records one of that name.
class FamilyNamer {
 public:
  struct Names {
    std::string family;
    ExportedLabels labels;
  };

  FamilyNamer(std::size_t expected, std::string_view prefix, const ExportedLabels& constants, ExportProblems& problems)
      : claims_(expected), prefix_(prefix), constants_(constants), problems_(problems) {}

  std::optional<std::string> name(const ExportedFamily& family) {
    std::string legal = sanitize_metric_name(family.name);
    if (!claims_.claim(legal, family.type, {&family.name, Claimant::Source::host}, problems_)) return std::nullopt;
    return legal;
  }

  std::optional<Names> name(const Metric& metric) {
    Names names{exported_name(metric, prefix_), {}};
    if (!claims_.claim(names.family, family_type(metric.type), {&metric.name}, problems_)) return std::nullopt;
    if (metric.series.empty()) return names;
    for (const Label& label : metric.series.front().labels) names.labels.push_back({label.name, {}});
    resolve_label_names(names.labels, constants_, {metric.name, metric.type == MetricType::histogram ? "le" : ""},
                        problems_);
    return names;
  }

  [[nodiscard]] const NameClaims& claims() const noexcept { return claims_; }

 private:
  NameClaims claims_;
  std::string_view prefix_;
  const ExportedLabels& constants_;
  ExportProblems& problems_;
};

void fill_histogram(ExportedSeries::Histogram& histogram, const Series& series) {
  histogram.is_native = false;
  histogram.bucket.clear();
  std::uint64_t below = 0;
  for (const HistogramBucket& bucket : series.buckets) histogram.bucket.push_back({below += bucket.count, bucket.le});
  histogram.sample_count = below;
  histogram.sample_sum = series.sum;
}

void add_program_family(Batches& out, const Metric& metric, FamilyNamer::Names names) {
  out.start(std::move(names.family), help_line(metric.help, metric.name), family_type(metric.type), names.labels);
  for (const Series& series : metric.series) {
    ExportedSeries& exported = out.add();
    for (std::size_t i = 0; i < names.labels.size(); ++i) {
      exported.label[i].value = i < series.labels.size() ? series.labels[i].value : std::string_view();
    }
    if (metric.type == MetricType::counter) {
      exported.counter.value = series.value;
    } else if (metric.type == MetricType::gauge) {
      exported.gauge.value = series.value;
    } else {
      fill_histogram(exported.histogram, series);
    }
  }
}

void add_problem_family(Batches& out, const Snapshot& snapshot, const ExportProblems& problems) {
  std::map<std::string_view, std::uint64_t> counts;
  for (const auto* list : {&snapshot.problems, &problems.own(), &problems.host()}) {
    for (const Problem& problem : *list) counts[problem.kind] += problem.count;
  }
  if (const std::uint64_t count = collectables_found_stuck(); count != 0) counts[stuck_kind] += count;
  start_family(out, LibraryFamily::problems);
  for (const auto& [kind, count] : counts) out.add({kind}, static_cast<double>(count));
}

void add_build_family(Batches& out, const Snapshot& snapshot) {
#ifdef __clang__
  constexpr std::string_view compiler = __VERSION__;
#else
  constexpr std::string_view compiler = "GCC " __VERSION__;
#endif
  start_family(out, LibraryFamily::build_info);
  out.add({OBSERVATORY_VERSION, compiler, snapshot.clock}, 1);
}

}  // namespace

void map_to_families(const Snapshot& snapshot, const PrometheusOptions& options, const StopFlag& stopped,
                     FamilySink sink) {
  ExportProblems problems;
  Batches out(std::move(sink), constant_labels(options, problems));
  std::vector<ExportedFamily> host = host_families(options, stopped, out.constants(), problems);
  FamilyNamer namer(host.size() + snapshot.metrics.size(), options.prefix, out.constants(), problems);

  add_phase_families(out, snapshot, options);
  for (ExportedFamily& family : host) {
    std::optional<std::string> name = namer.name(family);
    if (!name) continue;
    out.start(std::move(*name), help_line(family.help, family.name), family.type);
    for (ExportedSeries& series : family.metric) out.add(std::move(series));
  }
  for (const Metric& metric : snapshot.metrics) {
    if (auto names = namer.name(metric)) add_program_family(out, metric, std::move(*names));
  }
  if (options.process_metrics) add_process_families(out, namer.claims());
  add_problem_family(out, snapshot, problems);
  add_build_family(out, snapshot);
  add_scrape_cost_families(out);
  out.finish();
}

void check_names(const Snapshot& snapshot, const PrometheusOptions& options, const ExportedLabels& constants,
                 const std::vector<ExportedFamily>& host, ExportProblems& problems) {
  FamilyNamer namer(host.size() + snapshot.metrics.size(), options.prefix, constants, problems);
  for (const ExportedFamily& family : host) namer.name(family);
  for (const Metric& metric : snapshot.metrics) namer.name(metric);
}

}  // namespace observatory::server_detail
