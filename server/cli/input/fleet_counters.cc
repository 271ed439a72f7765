#include "input/fleet_counters.h"

#include <algorithm>
#include <set>
#include <utility>

#include "format/json_writer.h"
#include "prometheus/spelling.h"

namespace observatory::cli {
namespace {

constexpr const char* start_time = "process_start_time_seconds";
constexpr const char* of_same_instance = " and on (job, instance) ";
constexpr const char* unless_instance = " unless on (job, instance) ";
/// VictoriaMetrics takes 16 KiB, and the sum around a batch needs some of that.
constexpr std::size_t max_batch_bytes = 16'000;

std::string promql_time(std::chrono::milliseconds time) { return std::to_string(time.count()) + "ms"; }

std::string earlier_by(const std::string& series, std::chrono::milliseconds offset) {
  return offset.count() == 0 ? series : series + " offset " + promql_time(offset);
}

std::string samples_in(const SeriesSpan& span, const std::string& series) {
  return earlier_by(series + '[' + promql_time(span.length) + ']', span.offset);
}

std::string over(const SeriesSpan& span, const char* function, const std::string& series) {
  return function + ('(' + samples_in(span, series) + ')');
}

/// Not by changes(), which in VictoriaMetrics also counts a series' first sample.
std::string has_restarted(const SeriesSpan& span) {
  const std::string started = start_time + span.process_selector;
  return over(span, "max_over_time", started) + " > " + over(span, "min_over_time", started);
}

/// The first case that fits a series counts. The first two are for restarts at which the span was not cut.
std::string gain_in(const SeriesSpan& span, const std::string& metric) {
  const std::string series = metric + span.selector;
  const std::chrono::milliseconds to_start = span.offset + span.length;
  const std::string last = over(span, "last_over_time", series);
  const std::string least = over(span, "min_over_time", series);
  const std::string started = start_time + span.process_selector;
  const std::string first_start = over(span, "min_over_time", started);
  const std::string was_reset = over(span, "increase", series) + " and " + over(span, "resets", series) + " > 0";
  const std::string restarted_without_falling =
      earlier_by(series, span.offset) + of_same_instance + has_restarted(span);
  const std::string was_there = last + " - (" + earlier_by(series, to_start) + " <= " + least + ')' + unless_instance +
                                earlier_by(started, to_start) + " != " + first_start;
  const std::string is_new = last + of_same_instance + '(' +
                             earlier_by("observatory_build_info" + span.process_selector, to_start) + " or " +
                             first_start + " > time() - " + std::to_string(to_start.count()) + " / 1000)";
  const std::string was_not_scraped_before = last + " - " + least;
  return "((" + was_reset + ") or (" + restarted_without_falling + ") or (" + was_there + ") or (" + is_new + ") or (" +
         was_not_scraped_before + "))";
}

/// `selector` with a matcher for each of `labels`. PromQL reads JSON's strings, and takes a comma before the brace.
std::string narrowed(std::string_view selector, const QueryLabels& labels) {
  detail::ZoneText out;
  out << '{';
  for (const auto& [name, value] : labels) {
    // Prometheus 3 has names of other characters, and wants them quoted. Earlier versions take no quotes.
    if (server_detail::sanitize_name(name) == name) {
      out << name;
    } else {
      detail::JsonWriter(out).value(name);
    }
    out << '=';
    detail::JsonWriter(out).value(value);
    out << ',';
  }
  out << selector.substr(1);
  Zone zone;
  return std::string(out.give_to(zone));
}

/// The names of the labels that tell these series apart.
std::set<std::string> differing_labels(const std::vector<QuerySeries>& all) {
  std::set<std::string> names;
  for (const QuerySeries& one : all) {
    for (const auto& label : one.labels) {
      const auto lacks_it = [&](const QuerySeries& other) {
        return label_in(other.labels, label.first) != label.second;
      };
      if (std::ranges::any_of(all, lacks_it)) names.insert(label.first);
    }
  }
  return names;
}

}  // namespace

FleetCounters::FleetCounters(PrometheusApi& api, SeriesSpan span) : api_(api), span_(std::move(span)) {
  const std::vector<QuerySample> restarted = api_.query(
      "sum by (job, instance) (" + over(span_, "changes", start_time) + " and " + has_restarted(span_) +
      of_same_instance + over(span_, "last_over_time", "observatory_phase_calls_total" + span_.selector) + ')');
  double restarts = 0;
  for (const QuerySample& instance : restarted) restarts += instance.value;
  is_exact_ = restarts <= most_restarts;
  if (!is_exact_) return;
  for (const QuerySample& instance : restarted) {
    find_lives({{"job", label_in(instance.labels, "job")}, {"instance", label_in(instance.labels, "instance")}});
  }
}

void FleetCounters::find_lives(const QueryLabels& instance) {
  using std::chrono::milliseconds;
  // An instance has several series if a label of its target changed, such as a version.
  const std::string own = narrowed("{}", instance);
  const std::vector<QuerySeries> targets = api_.query_samples(samples_in(span_, start_time + own));
  const std::set<std::string> names = differing_labels(targets);
  for (const QuerySeries& target : targets) {
    QueryLabels labels = instance;
    for (const std::string& name : names) labels[name] = label_in(target.labels, name);
    const std::string selector = narrowed(span_.selector, labels);
    milliseconds from_ago = span_.length;
    for (std::size_t i = 0; i < target.points.size(); ++i) {
      if (i + 1 < target.points.size() && target.points[i + 1].value == target.points[i].value) continue;
      const milliseconds to_ago(api_.unix_ms() - target.points[i].unix_ms);
      lives_.push_back(
          {{selector, std::max(from_ago - to_ago, milliseconds(1)), to_ago, own}, from_ago == span_.length});
      // Before Prometheus 3 a range includes its start.
      from_ago = to_ago - milliseconds(1);
    }
  }
}

std::vector<QuerySample> FleetCounters::clocks() {
  return api_.query("group by (job, instance, clock) (" + over(span_, "last_over_time", "observatory_build_info") +
                    of_same_instance + over(span_, "last_over_time", "observatory_phase_calls_total" + span_.selector) +
                    ')');
}

std::vector<QuerySample> FleetCounters::sum_by_instance(const std::string& series) {
  return api_.query("sum by (job, instance) ((" + series + ')' + of_same_instance +
                    over(span_, "last_over_time", "observatory_phase_calls_total" + span_.selector) + ')');
}

// In both, a lone scrape stands for one interval.
std::vector<QuerySample> FleetCounters::intervals() {
  return sum_by_instance("clamp_min(" + over(span_, "count_over_time", "observatory_build_info") + " - 1, 1)");
}

std::vector<QuerySample> FleetCounters::split_intervals() {
  const std::string series = "observatory_cpu_profiled_seconds_total";
  return sum_by_instance(over(span_, "changes", series) + " + (" + over(span_, "count_over_time", series) +
                         " == bool 1)");
}

std::map<QueryLabels, double> FleetCounters::gains(std::string_view family, const std::string& labels) {
  const std::string metric = "observatory_" + std::string(family);
  std::map<QueryLabels, double> sums;
  const auto add = [&](const std::string& series) {
    const std::string expression = "sum by (" + labels + ") (" + series + ") > 0";
    for (const QuerySample& sample : api_.query(expression)) sums[sample.labels] += sample.value;
  };
  add(gain_in(span_, metric) + (lives_.empty() ? "" : unless_instance + has_restarted(span_)));
  std::string batch;
  for (std::size_t i = 0; i < lives_.size(); ++i) {
    const SeriesSpan& span = lives_[i].span;
    // `or` keeps only the first of two series with the same labels.
    const std::string life =
        "label_replace(" +
        (lives_[i].is_first ? gain_in(span, metric) : over(span, "last_over_time", metric + span.selector)) +
        R"(, "observatory_life", ")" + std::to_string(i) + R"(", "", ""))";
    if (!batch.empty() && batch.size() + life.size() > max_batch_bytes) add(std::exchange(batch, {}));
    batch.append(batch.empty() ? "" : " or ").append(life);
  }
  if (!batch.empty()) add(batch);
  return sums;
}

}  // namespace observatory::cli
