#include "input/fleet.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "input/fleet_counters.h"
#include "model/cpu_split.h"
#include "model/measures.h"
#include "model/overflow.h"
#include "model/phase_ids.h"
#include "terminal/messages.h"
#include "text/ascii.h"

namespace observatory::cli {
namespace {

using detail::Measure;

/// Twice the library's limit, and within what a dump can hold.
constexpr std::size_t max_fleet_depth = 160;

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
  PhaseStats& row_of(const QueryLabels& labels) {
    const std::string path = label_in(labels, "path");
    FleetRow* row = this;
    for (std::string_view rest = path; !rest.empty();) {
      row = &row->children_[name_of_step(server_detail::ascii::take_until(rest, '/'))];
    }
    // Paths past PrometheusOptions::max_paths keep only their last name.
    const std::string name = label_in(labels, "phase");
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
      detail::fit_split_into_self(phase);
      phase.children = row.take_children();
      phase.total_ns = phase.self_ns;
      for (const PhaseStats& child : phase.children) phase.total_ns += child.total_ns;
    }
    std::ranges::stable_sort(phases, std::greater(), &PhaseStats::total_ns);
    return phases;
  }

 private:
  PhaseStats figures_;
  std::map<std::string, FleetRow> children_;
};

/// Totals are left out: they follow from self times, and then add up exactly. So is the heap, whose live bytes are
/// no sum over a span.
bool is_rebuilt(const Measure& row) {
  return !row.prometheus.name.empty() && row.prometheus.by == detail::SeriesBy::path &&
         row.aggregation == detail::Aggregation::sum && row.key != detail::measure::total_ns.key &&
         row.field.part != detail::PhasePart::heap;
}

double rounded_sum(double value) { return std::clamp(std::round(value), 0.0, 1e30); }

using Instance = std::pair<std::string, std::string>;
Instance instance_of(const QueryLabels& labels) { return {label_in(labels, "job"), label_in(labels, "instance")}; }

std::map<Instance, FleetRow> query_trees(FleetCounters& counters, const Source& source, bool each_instance) {
  std::map<Instance, FleetRow> trees;
  const auto for_each_row = [&](std::string_view family, std::string_view more_names, auto fill) {
    const std::string names = (each_instance ? "job, instance, phase, path" : "phase, path") + std::string(more_names);
    for (const auto& [labels, gain] : counters.gains(family, names)) {
      if (static_cast<std::size_t>(std::ranges::count(label_in(labels, "path"), '/')) >= max_fleet_depth) {
        throw Failure(source.name, "A path is nested too deep: more than " + counted(max_fleet_depth, "level") + '.');
      }
      fill(trees[instance_of(labels)].row_of(labels), labels, gain);
    }
  };
  for (const Measure& row : detail::measures) {
    if (!is_rebuilt(row)) continue;
    const double scale = row.unit == detail::MeasureUnit::nanoseconds ? 1e9 : 1;
    for_each_row(row.prometheus.name, "", [&](PhaseStats& phase, const QueryLabels& /*labels*/, double gain) {
      row.field.set(phase, rounded_sum(gain * scale));
    });
  }
  for_each_row("phase_idle_seconds_total", "",
               [](PhaseStats& phase, const QueryLabels& /*labels*/, double /*gain*/) { phase.idle = true; });
  for_each_row("phase_counts_total", ", counter", [](PhaseStats& phase, const QueryLabels& labels, double gain) {
    phase.counters.push_back({label_in(labels, "counter"), rounded_sum(gain)});
  });
  return trees;
}

/// The share of its time for which each instance split its self time. Unless `each_instance`, that of all as one.
std::map<Instance, double> query_split_shares(FleetCounters& counters, bool each_instance) {
  const auto add_up = [&](const std::vector<QuerySample>& samples) {
    std::map<Instance, double> sums;
    for (const QuerySample& sample : samples)
      sums[each_instance ? instance_of(sample.labels) : Instance()] += sample.value;
    return sums;
  };
  std::map<Instance, double> shares = add_up(counters.split_intervals());
  if (shares.empty()) return shares;
  std::map<Instance, double> all = add_up(counters.intervals());
  for (auto& [instance, share] : shares) share = std::clamp(share / std::max(all[instance], 1.0), 0.0, 1.0);
  return shares;
}

}  // namespace

Fleet read_fleet(const Source& source, const ReadOptions& options) {
  PrometheusApi api(source, options);
  FleetCounters counters(api, {source.selector, options.last});
  Fleet fleet;
  std::set<Instance> instances;
  std::set<std::string> jobs;
  for (const QuerySample& sample : counters.clocks()) {
    fleet.clocks.insert(label_in(sample.labels, "clock"));
    instances.insert(instance_of(sample.labels));
    jobs.insert(label_in(sample.labels, "job"));
  }
  fleet.clocks.erase("");
  if (fleet.clocks.empty()) {
    throw Failure(
        source.name,
        "No instance with observatory_build_info and phases matches in that span. Check the selector, and --last.");
  }

  std::map<Instance, FleetRow> trees = query_trees(counters, source, options.each_instance);
  if (trees.empty())
    throw Failure(source.name, "No phase ran in that span. It must hold two scrapes: lengthen --last.");
  std::map<Instance, double> split_shares = query_split_shares(counters, options.each_instance);
  Snapshot head{.process = {.name = jobs.size() == 1 ? *jobs.begin() : "(several)",
                            .started_unix_ms = api.unix_ms() - options.last.count(),
                            .label = counted(instances.size(), "instance")},
                .clock = fleet.clocks.contains("sampled") ? "sampled" : *fleet.clocks.rbegin(),
                .taken_unix_ms = api.unix_ms(),
                .elapsed_ns = std::chrono::duration<double, std::nano>(options.last).count()};
  for (const std::string& warning : api.warnings()) {
    head.problems.push_back({"prometheus_warning", 1, "Prometheus warns, so figures may be incomplete: " + warning});
  }
  if (!counters.is_exact()) {
    head.problems.push_back({"many_restarts", 1,
                             "The span has over " + counted(FleetCounters::most_restarts, "restart") +
                                 ", so figures across them are estimates. Narrow the selector, or shorten --last."});
  }
  for (const Problem& problem : head.problems) say(source.name + ": " + problem.message);
  for (auto& [instance, tree] : trees) {
    Snapshot& snapshot = fleet.snapshots.emplace_back(head);
    if (options.each_instance) std::tie(snapshot.process.name, snapshot.process.label) = instance;
    snapshot.cpu_profiled_ns = std::floor(head.elapsed_ns * split_shares[instance]);
    snapshot.instances = options.each_instance ? 1 : instances.size();
    snapshot.phases = tree.take_children();
    detail::assign_phase_ids(snapshot.phases);
  }
  return fleet;
}

}  // namespace observatory::cli
