#include "input/fleet.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "input/prometheus_api.h"
#include "model/measures.h"
#include "model/overflow.h"
#include "model/phase_ids.h"
#include "terminal/messages.h"
#include "text/ascii.h"

namespace observatory::cli {
namespace {

using detail::Measure;
using detail::Wide;

/// Twice the library's limit, and within what a dump can hold.
constexpr std::size_t max_fleet_depth = 160;

/// PromQL for one selector and span.
class FleetQueries {
 public:
  FleetQueries(std::string selector, std::chrono::milliseconds span)
      : selector_(std::move(selector)),
        span_(std::to_string(span.count()) + "ms"),
        seconds_(std::to_string(span.count()) + " / 1000") {}

  /// What each series of a counter gained. increase() extrapolates, and misses what a series had at its first scrape,
  /// which for a rare or early phase is everything. So it is used only across a reset. The first case that fits counts.
  [[nodiscard]] std::string gain(std::string_view family) const {
    const std::string series = "observatory_" + std::string(family) + selector_;
    const std::string last = over("last_over_time", series);
    const std::string least = over("min_over_time", series);
    const std::string start = "process_start_time_seconds";
    const std::string was_reset = over("increase", series) + " and " + over("resets", series) + " > 0";
    const std::string restarted_without_falling = series + same_instance + over("changes", start) + " > 0";
    const std::string was_there = last + " - (" + series + " offset " + span_ + " <= " + least + ')';
    const std::string is_new = last + same_instance + "(observatory_build_info offset " + span_ + " or " +
                               over("last_over_time", start) + " > time() - " + seconds_ + ')';
    const std::string was_not_scraped_before = last + " - " + least;
    return '(' + was_reset + ") or (" + restarted_without_falling + ") or (" + was_there + ") or (" + is_new +
           ") or (" + was_not_scraped_before + ')';
  }

  /// A series for each clock of each instance.
  [[nodiscard]] std::string clocks() const {
    return "group by (job, instance, clock) (" + over("last_over_time", "observatory_build_info") + same_instance +
           over("last_over_time", "observatory_phase_calls_total" + selector_) + ')';
  }

 private:
  static constexpr const char* same_instance = " and on (job, instance) ";

  [[nodiscard]] std::string over(const char* function, const std::string& series) const {
    return function + ('(' + series + '[' + span_ + "])");
  }

  std::string selector_;
  std::string span_;
  std::string seconds_;
};

/// The inverse of append_path_step().
std::string name_of_step(std::string_view step) {
  std::string name;
  while (!step.empty()) {
    const bool escaped = step.starts_with("%25") || step.starts_with("%2F");
    name += step.starts_with("%2F") ? '/' : step.front();
    step.remove_prefix(escaped ? 3 : 1);
  }
  return name;
}

/// A tree whose rows arrive in any order.
class FleetRow {
 public:
  PhaseStats& row_of(const QuerySample& sample) {
    const std::string path = sample.label("path");
    FleetRow* row = this;
    for (std::string_view rest = path; !rest.empty();) {
      row = &row->children_[name_of_step(server_detail::ascii::take_until(rest, '/'))];
    }
    // Paths past PrometheusOptions::max_paths keep only their last name.
    const std::string name = sample.label("phase");
    if (path == detail::overflow_text && name != path) row = &row->children_[name];
    return row->figures_;
  }

  /// Longest first, since Prometheus does not know the order first recorded.
  std::vector<PhaseStats> take_children() {
    std::vector<PhaseStats> phases;
    for (auto& [name, row] : children_) {
      PhaseStats& phase = phases.emplace_back(std::move(row.figures_));
      phase.name = name;
      phase.overflow = name == detail::overflow_text;
      phase.children = row.take_children();
      Wide total_ns = detail::measure::self_ns.value(phase);
      for (const PhaseStats& child : phase.children) total_ns += detail::measure::total_ns.value(child);
      detail::measure::total_ns.field.set(phase, total_ns);
    }
    std::ranges::stable_sort(phases, std::greater(), &PhaseStats::total_ns);
    return phases;
  }

 private:
  PhaseStats figures_;
  std::map<std::string, FleetRow> children_;
};

/// Totals are left out: they follow from self times, and then add up exactly.
bool is_rebuilt(const Measure& row) {
  return !row.prometheus.name.empty() && row.prometheus.by == detail::SeriesBy::path &&
         row.aggregation == detail::Aggregation::sum && row.key != detail::measure::total_ns.key;
}

Wide rounded_sum(double value) { return static_cast<Wide>(std::clamp(std::round(value), 0.0, 1e30)); }

using Instance = std::pair<std::string, std::string>;
Instance instance_of(const QuerySample& sample) { return {sample.label("job"), sample.label("instance")}; }

std::map<Instance, FleetRow> query_trees(PrometheusApi& api, const FleetQueries& queries, const Source& source,
                                         bool each_instance) {
  std::map<Instance, FleetRow> trees;
  const auto for_each_row = [&](std::string_view family, std::string_view more_labels, auto fill) {
    const std::string labels =
        (each_instance ? "job, instance, phase, path" : "phase, path") + std::string(more_labels);
    for (const QuerySample& sample : api.query("sum by (" + labels + ") (" + queries.gain(family) + ") > 0")) {
      if (static_cast<std::size_t>(std::ranges::count(sample.label("path"), '/')) >= max_fleet_depth) {
        throw Failure(source.name, "A path is nested too deep: more than " + counted(max_fleet_depth, "level") + '.');
      }
      fill(trees[instance_of(sample)].row_of(sample), sample);
    }
  };
  for (const Measure& row : detail::measures) {
    if (!is_rebuilt(row)) continue;
    const double scale = row.unit == detail::MeasureUnit::nanoseconds ? 1e9 : 1;
    for_each_row(row.prometheus.name, "", [&](PhaseStats& phase, const QuerySample& sample) {
      row.field.set(phase, rounded_sum(sample.value * scale));
    });
  }
  for_each_row("phase_counts_total", ", counter", [](PhaseStats& phase, const QuerySample& sample) {
    detail::set_count_in(phase, phase.counters.emplace_back(PhaseCounter{sample.label("counter")}),
                         rounded_sum(sample.value));
  });
  return trees;
}

}  // namespace

Fleet read_fleet(const Source& source, const ReadOptions& options) {
  PrometheusApi api(source, options);
  const FleetQueries queries(source.selector, options.last);
  Fleet fleet;
  std::set<Instance> instances;
  std::set<std::string> jobs;
  for (const QuerySample& sample : api.query(queries.clocks())) {
    fleet.clocks.insert(sample.label("clock"));
    instances.insert(instance_of(sample));
    jobs.insert(sample.label("job"));
  }
  fleet.clocks.erase("");
  if (fleet.clocks.empty()) {
    throw Failure(
        source.name,
        "No instance with observatory_build_info and phases matches in that span. Check the selector, and --last.");
  }

  std::map<Instance, FleetRow> trees = query_trees(api, queries, source, options.each_instance);
  if (trees.empty())
    throw Failure(source.name, "No phase ran in that span. It must hold two scrapes: lengthen --last.");
  Snapshot head{.process = {.name = jobs.size() == 1 ? *jobs.begin() : "(several)",
                            .started_unix_ms = api.unix_ms() - options.last.count(),
                            .label = counted(instances.size(), "instance")},
                .clock = fleet.clocks.contains("sampled") ? "sampled" : *fleet.clocks.rbegin(),
                .taken_unix_ms = api.unix_ms(),
                .elapsed_ns = static_cast<std::uint64_t>(std::chrono::nanoseconds(options.last).count())};
  for (const std::string& warning : api.warnings()) {
    head.problems.push_back({"prometheus_warning", 1, "Prometheus warns, so figures may be incomplete: " + warning});
    say(source.name + ": " + head.problems.back().message);
  }
  for (auto& [instance, tree] : trees) {
    Snapshot& snapshot = fleet.snapshots.emplace_back(head);
    if (options.each_instance) std::tie(snapshot.process.name, snapshot.process.label) = instance;
    snapshot.phases = tree.take_children();
    detail::assign_phase_ids(snapshot.phases);
  }
  return fleet;
}

}  // namespace observatory::cli
