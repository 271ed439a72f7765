#include "model/merge_metrics.h"

#include <algorithm>
#include <deque>
#include <limits>

#include "model/counter_value.h"
#include "model/host_prefix.h"
#include "model/metric_words.h"

namespace observatory::detail {
namespace {

constexpr std::string_view process_label = "process";

/// Gives each process a label value of its own, although containers and separate runs repeat names and ids.
class ProcessLabels {
 public:
  void start(const ProcessInfo& process, const ProcessInfo& merged) {
    process_ = &process;
    prefix_ = host_prefix(process, merged);
    claimed_.clear();
  }

  /// The labels that a gauge of the current snapshot has in the result.
  Labels of(const Labels& own) {
    std::vector<Label> labels(own.begin(), own.end());
    const auto taken = [&](std::string_view name) { return std::ranges::find(labels, name, &Label::name); };
    const auto same_name = taken(process_label);
    const bool is_merged_already = process_->pid == 0 && same_name != labels.end();
    if (is_merged_already) {
      same_name->value = claim(prefix_ + same_name->value);
      return Labels(std::move(labels));
    }
    if (same_name != labels.end()) {
      std::string name(process_label);
      while (taken(name) != labels.end()) name.insert(0, "exported_");
      same_name->name = std::move(name);
    }
    labels.push_back(
        {std::string(process_label), claim(prefix_ + process_->name + ':' + std::to_string(process_->pid))});
    return Labels(std::move(labels));
  }

 private:
  const std::string& claim(const std::string& wanted) {
    const auto [entry, added] = claimed_.try_emplace(wanted, wanted);
    if (!added) return entry->second;
    while (!uses_.try_emplace(entry->second, 1).second) entry->second = wanted + '#' + std::to_string(++uses_[wanted]);
    return entry->second;
  }

  const ProcessInfo* process_ = nullptr;
  std::string prefix_;
  std::unordered_map<std::string, std::string> claimed_;  ///< By the current snapshot.
  std::unordered_map<std::string, std::size_t> uses_;     ///< Each value given out, and the last number put after it.
};

/// The same in any order of the labels, since a tool may have sorted a dump's keys.
std::string label_set_key(const Labels& labels) {
  std::vector<std::pair<std::string_view, std::string_view>> sorted;
  for (const Label& label : labels) sorted.emplace_back(label.name, label.value);
  std::ranges::sort(sorted);
  std::string key;
  for (const auto& [name, value] : sorted) {
    for (const std::string_view part : {name, value}) key.append(std::to_string(part.size())).append(":").append(part);
  }
  return key;
}

void add_counter_series(Series& sum, const Series& more) noexcept {
  const bool fits = more.count <= UINT64_MAX - sum.count;
  if (is_whole(sum) && is_whole(more) && fits) return set_whole_value(sum, sum.count + more.count);
  set_fractional_value(sum, sum.value + more.value);
}

/// Sums on the bounds that both have, where counts stay exact. Says whether that is all of them.
bool add_histogram_series(Series& sum, const Series& more) {
  sum.count = saturating_sum(sum.count, more.count);
  sum.sum += more.sum;
  std::vector<HistogramBucket> shared;
  std::uint64_t pending = 0;
  auto left = sum.buckets.cbegin();
  auto right = more.buckets.cbegin();
  while (left != sum.buckets.cend() && right != more.buckets.cend()) {
    if (left->le == right->le) {
      shared.push_back({left->le, std::exchange(pending, 0) + left->count + right->count});
      ++left;
      ++right;
    } else {
      pending += (left->le < right->le ? left++ : right++)->count;
    }
  }
  const bool same_bounds = shared.size() == sum.buckets.size() && shared.size() == more.buckets.size();
  for (; left != sum.buckets.cend(); ++left) pending += left->count;
  for (; right != more.buckets.cend(); ++right) pending += right->count;
  if (pending != 0) shared.push_back({std::numeric_limits<double>::infinity(), pending});
  sum.buckets = std::move(shared);
  return same_bounds;
}

std::string type_and_unit(const Metric& metric) {
  std::string words(word_for(metric.type));
  return metric.unit == Unit::none ? words : words.append(" in ").append(word_for(metric.unit));
}

class MetricMerger {
 public:
  explicit MetricMerger(MergeProblems& problems) : problems_(problems) {}

  void add(const Snapshot& snapshot, const ProcessInfo& merged) {
    processes_.start(snapshot.process, merged);
    for (const Metric& metric : snapshot.metrics) {
      Entry& entry = entry_for(metric);
      if (entry.metric.help.empty()) entry.metric.help = metric.help;
      for (const Series& series : metric.series) add(entry, series);
    }
  }

  std::vector<Metric> take() && {
    std::vector<Metric> metrics;
    metrics.reserve(entries_.size());
    for (Entry& entry : entries_) metrics.push_back(std::move(entry.metric));
    return metrics;
  }

 private:
  struct Entry {
    Metric metric;
    std::unordered_map<std::string, std::size_t> places{};  ///< Of its series, by their labels.
  };

  /// A metric whose name is taken by another type or unit gets a longer name.
  Entry& entry_for(const Metric& metric) {
    for (std::string name = metric.name;;) {
      Entry*& entry = by_name_[name];
      if (entry == nullptr) entry = &entries_.emplace_back(Entry{{name, metric.type, "", metric.unit}});
      if (entry->metric.type == metric.type && entry->metric.unit == metric.unit) return *entry;
      name += " (" + type_and_unit(metric) + ')';
      problems_.add_conflict("Metric \"" + entry->metric.name + "\" is a " + type_and_unit(entry->metric) +
                             " in one snapshot and a " + type_and_unit(metric) + " in another, which is kept as \"" +
                             name + "\". Give each metric its own name.");
    }
  }

  void add(Entry& entry, const Series& series) {
    Metric& metric = entry.metric;
    if (metric.type == MetricType::gauge) {
      metric.series.push_back({processes_.of(series.labels), series.value});
      return;
    }
    const auto [place, added] = entry.places.try_emplace(label_set_key(series.labels), metric.series.size());
    if (added) {
      metric.series.emplace_back(series).id = 0;  // An id means something only in its own process.
    } else if (metric.type == MetricType::counter) {
      add_counter_series(metric.series[place->second], series);
    } else if (!add_histogram_series(metric.series[place->second], series)) {
      problems_.add_conflict("Histogram \"" + metric.name +
                             "\" has different bounds in different snapshots, so only the shared ones are kept. "
                             "Give it the same bounds everywhere.");
    }
  }

  MergeProblems& problems_;
  ProcessLabels processes_;
  std::deque<Entry> entries_;
  std::unordered_map<std::string, Entry*> by_name_;
};

}  // namespace

std::vector<Metric> merge_metrics(const std::vector<Snapshot>& snapshots, const ProcessInfo& merged,
                                  MergeProblems& problems) {
  MetricMerger merger(problems);
  for (const Snapshot& snapshot : snapshots) merger.add(snapshot, merged);
  return std::move(merger).take();
}

}  // namespace observatory::detail
