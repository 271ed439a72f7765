#include "view/program_total.h"

#include <algorithm>
#include <map>
#include <string>

#include "model/tree_walk.h"
#include "process/snapshot_check.h"

namespace observatory::cli {
namespace {

/// So many are kept apart after another has answered at their address, since a proxy may pass between them.
constexpr std::size_t replaced_processes_kept = 16;
/// A shorter span is much like the time between two answers.
constexpr double least_unwatched_ns = 3e9;

std::string key_of(const Series& series) {
  std::string key;
  for (const Label& label : series.labels) key.append(label.name).append(1, '\0').append(label.value).append(1, '\0');
  return key;
}

/// Adds to `now` the series that it lacks, and leaves in `before` only those that have started again since.
void carry_series_over(Metric& before, Metric& now) {
  std::map<std::string, std::size_t> places;
  for (const Series& series : now.series) places.emplace(key_of(series), places.size());
  std::erase_if(before.series, [&](const Series& old) {
    const auto place = places.find(key_of(old));
    if (place == places.end()) {
      now.series.push_back(old);
      return true;
    }
    const Series& series = now.series[place->second];
    return series.count >= old.count && series.value >= old.value;
  });
}

void add_to(std::optional<Snapshot>& sum, Snapshot more) {
  sum = sum ? server_detail::throw_if_failed(merge({*sum, more})) : std::move(more);
}

}  // namespace

std::vector<Metric> carry_metrics_over(std::vector<Metric> before, std::vector<Metric>& now) {
  std::map<std::string, std::size_t> places;
  for (std::size_t i = 0; i < now.size(); ++i) places.emplace(now[i].name, i);
  std::vector<Metric> fallen;
  for (Metric& metric : before) {
    if (metric.type == MetricType::gauge) continue;
    const auto place = places.find(metric.name);
    if (place == places.end()) {
      now.push_back(std::move(metric));
      continue;
    }
    carry_series_over(metric, now[place->second]);
    if (!metric.series.empty()) fallen.push_back(std::move(metric));
  }
  return fallen;
}

void drop_live_bytes(std::vector<FunctionStats>& functions) noexcept {
  for (FunctionStats& function : functions) {
    function.live_bytes = function.growth_bytes = 0;
    drop_live_bytes(function.children);
  }
}

void drop_live_bytes(std::optional<HeapStats>& heap) noexcept {
  if (!heap) return;
  heap->live_bytes = heap->growth_bytes = 0;
  drop_live_bytes(heap->functions);
}

void drop_levels(Snapshot& snapshot) {
  drop_live_bytes(snapshot.outside_heap);
  snapshot.threads.clear();
  std::erase_if(snapshot.metrics, [](const Metric& metric) { return metric.type == MetricType::gauge; });
  for (std::vector<PhaseStats>* siblings : detail::sibling_lists(snapshot.phases)) {
    for (PhaseStats& phase : *siblings) {
      phase.open = 0;
      drop_live_bytes(phase.heap);
    }
  }
}

double ProgramTotal::update(Snapshot now, bool was_unreachable) {
  Snapshot& latest = latest_[process_key(now.process)];
  // Two addresses of one process may answer out of order.
  if (now.elapsed_ns < latest.elapsed_ns) return 0;
  const double span_ns = now.elapsed_ns - latest.elapsed_ns;
  const bool is_unwatched = was_unreachable && span_ns >= least_unwatched_ns;
  if (is_unwatched) {
    Snapshot meanwhile = server_detail::throw_if_failed(now - latest);
    drop_levels(meanwhile);
    add_to(unwatched_, std::move(meanwhile));
  }
  Snapshot fallen{.process = now.process, .clock = now.clock};
  fallen.metrics = carry_metrics_over(std::move(latest.metrics), now.metrics);
  if (!fallen.metrics.empty()) add_to(retired_, std::move(fallen));
  latest = std::move(now);
  return is_unwatched ? span_ns : 0;
}

void ProgramTotal::keep_running(const std::map<ProcessKey, bool>& answering) {
  // The oldest come first.
  for (auto process = latest_.begin(); process != latest_.end();) {
    const auto known = answering.find(process->first);
    const auto one = process++;
    if (known == answering.end() || !known->second) drop_levels(one->second);
    if (known == answering.end() && latest_.size() > answering.size() + replaced_processes_kept) {
      add_to(retired_, std::move(latest_.extract(one).mapped()));
    }
  }
}

void ProgramTotal::append_to(std::vector<Snapshot>& parts) const {
  if (retired_) parts.push_back(*retired_);
  for (const auto& [key, snapshot] : latest_) parts.push_back(snapshot);
}

}  // namespace observatory::cli
