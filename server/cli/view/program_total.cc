#include "view/program_total.h"

#include <algorithm>
#include <map>
#include <string>

#include "model/tree_walk.h"
#include "process/snapshot_check.h"

namespace observatory::cli {
namespace {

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

/// Gives the metrics that have fallen, as they were.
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

}  // namespace

bool ProgramTotal::update(Snapshot now) {
  const bool restarted = current_ && (now.process.pid != current_->process.pid ||
                                      now.process.started_unix_ms != current_->process.started_unix_ms);
  if (restarted) {
    set_unreachable();
    retire(std::move(*current_));
  } else if (current_) {
    Snapshot fallen{.process = now.process, .clock = now.clock};
    fallen.metrics = carry_metrics_over(std::move(current_->metrics), now.metrics);
    if (!fallen.metrics.empty()) retire(std::move(fallen));
  }
  current_ = std::move(now);
  return restarted;
}

void ProgramTotal::set_unreachable() {
  if (!current_) return;
  current_->threads.clear();
  std::erase_if(current_->metrics, [](const Metric& metric) { return metric.type == MetricType::gauge; });
  for (std::vector<PhaseStats>* siblings : detail::sibling_lists(current_->phases)) {
    for (PhaseStats& phase : *siblings) phase.open = 0;
  }
}

void ProgramTotal::retire(Snapshot ended) {
  retired_ = retired_ ? server_detail::throw_if_failed(merge({*retired_, ended})) : std::move(ended);
}

void ProgramTotal::append_to(std::vector<Snapshot>& parts) const {
  if (retired_) parts.push_back(*retired_);
  if (current_) parts.push_back(*current_);
}

}  // namespace observatory::cli
