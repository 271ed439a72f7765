#include "history/metric_cells.h"

#include <algorithm>
#include <utility>

namespace observatory::server_detail::history {
namespace {

Labels split_labels(std::string_view joined) {
  const auto take = [&joined] {
    std::string part(joined.substr(0, joined.find('\0')));
    joined.remove_prefix(std::min(joined.size(), part.size() + 1));
    return part;
  };
  std::vector<Label> labels;
  while (!joined.empty()) labels.push_back({take(), take()});
  return Labels(std::move(labels));
}

}  // namespace

MetricCells::Family& MetricCells::family_of(const Metric& metric) {
  const auto [entry, added] = families_.try_emplace(TrendId().then("metric").then(metric.name).value(), memory_);
  Family& family = entry->second;
  if (added) {
    family.order = families_.size() - 1;
    family.name = metric.name;
    family.type = metric.type;
    family.total = cells.make();
  }
  // A later declaration can bring the help and the unit, and a family shows its bounds only once it has a series.
  family.help = metric.help;
  family.unit = metric.unit;
  if (family.bounds.empty() && !metric.series.empty()) {
    for (const HistogramBucket& bucket : metric.series.front().buckets) {
      family.bounds.push_back(bucket.le);
      family.buckets.push_back(cells.make());
    }
    most_buckets_ = std::max(most_buckets_, family.buckets.size());
  }
  return family;
}

MetricCells::SeriesSlots& MetricCells::slots_of(const Family& family, const Series& series, TrendId id) {
  for (const Label& label : series.labels) id = id.then(label.name).then(label.value);
  const auto [entry, added] = series_.try_emplace(id.value(), memory_);
  SeriesSlots& member = entry->second;
  if (!added) return member;
  member.family = &family;
  member.order = made_++;
  for (const Label& label : series.labels) member.labels.append(label.name + '\0' + label.value + '\0');
  member.present = cells.make();
  member.value = cells.make();
  if (family.type == MetricType::histogram) member.histogram.resize(family.bounds.size() + 1);
  for (Slot& slot : member.histogram) slot = cells.make();
  return member;
}

void MetricCells::set_fraction(std::optional<Slot>& slot, double fraction) {
  if (fraction == 0) return;
  if (!slot) slot = cells.make();
  cells[*slot] = pack(fraction);
}

double MetricCells::previous_fraction(std::optional<Slot> slot) const {
  return slot ? unpack(cells.previous(*slot)) : 0;
}

void MetricCells::sample(const std::vector<Metric>& metrics, std::uint64_t now_ms) {
  live_ = 0;
  for (const Metric& metric : metrics) {
    Family& family = family_of(metric);
    cells[family.total] = cells.previous(family.total);
    for (const Slot bucket : family.buckets) cells[bucket] = cells.previous(bucket);
    double fractions = previous_fraction(family.fraction);
    const TrendId id = TrendId().then("series").then(metric.name);
    live_ += metric.series.size();
    for (const Series& series : metric.series) {
      SeriesSlots& member = slots_of(family, series, id);
      member.seen_ms = now_ms;
      fractions += sample(family, series, member);
    }
    set_fraction(family.fraction, fractions);
  }
}

double MetricCells::sample(const Family& family, const Series& series, SeriesSlots& member) {
  cells[member.present] = 1;
  if (family.type == MetricType::gauge) {
    cells[member.value] = pack(series.value);
    return 0;
  }
  const bool is_new = std::exchange(member.id, series.id) != series.id || series.count < cells.previous(member.value);
  const auto count = [&](Slot own, Slot of_family, std::uint64_t value) {
    cells[own] = value;
    cells[of_family] += value - (is_new ? 0 : std::min(value, cells.previous(own)));
  };
  count(member.value, family.total, series.count);
  if (family.type == MetricType::counter) {
    const double fraction = std::max(0.0, series.value - static_cast<double>(series.count));
    set_fraction(member.fraction, fraction);
    return fraction - (is_new ? 0 : previous_fraction(member.fraction));
  }
  cells[member.histogram.back()] = pack(series.sum);
  for (std::size_t i = 0; i < std::min(series.buckets.size(), member.histogram.size() - 1); ++i) {
    count(member.histogram[i], family.buckets[i], series.buckets[i].count);
  }
  return 0;
}

std::vector<Metric> MetricCells::metrics(const Values& values) const {
  std::vector<Metric> all(families_.size());
  for (const auto& [id, family] : families_) {
    all[family.order] = {std::string(family.name), family.type, std::string(family.help), family.unit};
  }
  std::vector<const SeriesSlots*> members;
  for (const auto& [id, member] : series_) {
    if (values[member.present] != 0) members.push_back(&member);
  }
  std::sort(members.begin(), members.end(),
            [](const SeriesSlots* a, const SeriesSlots* b) { return a->order < b->order; });
  for (const SeriesSlots* member : members) {
    const Family& family = *member->family;
    Series& series = all[family.order].series.emplace_back();
    series.labels = split_labels(member->labels);
    if (family.type == MetricType::gauge) {
      series.value = unpack(values[member->value]);
    } else {
      series.count = values[member->value];
      series.value = static_cast<double>(series.count) + (member->fraction ? unpack(values[*member->fraction]) : 0);
    }
    if (member->histogram.empty()) continue;
    series.sum = unpack(values[member->histogram.back()]);
    for (std::size_t i = 0; i + 1 < member->histogram.size(); ++i) {
      series.buckets.push_back({family.bounds[i], values[member->histogram[i]]});
    }
  }
  std::erase_if(all, [](const Metric& metric) { return metric.series.empty(); });
  return all;
}

std::optional<Trend> MetricCells::trend(std::uint64_t id) const {
  if (const auto family = families_.find(id); family != families_.end()) {
    return Trend{.value = family->second.total, .fraction = family->second.fraction};
  }
  const auto entry = series_.find(id);
  if (entry == series_.end()) return bucket_trend(id);
  const SeriesSlots& member = entry->second;
  // A counter was zero before its first add, so the rate of its first step is known.
  if (member.family->type != MetricType::gauge) return Trend{.value = member.value, .fraction = member.fraction};
  return Trend{member.value, member.present, true};
}

std::optional<Trend> MetricCells::bucket_trend(std::uint64_t id) const {
  for (std::size_t i = 0; i < most_buckets_; ++i) {
    const auto family = families_.find(id - i - 1);
    if (family != families_.end() && i < family->second.buckets.size()) return Trend{family->second.buckets[i]};
    const auto series = series_.find(id - i - 1);
    if (series != series_.end() && i + 1 < series->second.histogram.size()) return Trend{series->second.histogram[i]};
  }
  return std::nullopt;
}

void MetricCells::forget_before(std::uint64_t first_ms) {
  if (series_.size() == live_) return;
  std::erase_if(series_, [&](const auto& entry) {
    const SeriesSlots& member = entry.second;
    if (member.seen_ms >= first_ms) return false;
    cells.release(member.value);
    cells.release(member.present);
    if (member.fraction) cells.release(*member.fraction);
    for (const Slot slot : member.histogram) cells.release(slot);
    return true;
  });
}

}  // namespace observatory::server_detail::history
