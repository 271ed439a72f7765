#include "prometheus/phase_families.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <map>

#include "model/functions.h"
#include "model/overflow.h"
#include "prometheus/library_families.h"
#include "prometheus/phase_rows.h"

namespace observatory::server_detail {
namespace {

using detail::Measure;

double ns_as_seconds(double ns) { return ns / 1e9; }

/// The measures that have a family with such series, in the order of the export.
std::vector<const Measure*> exported_measures(detail::SeriesBy by) {
  std::vector<const Measure*> exported;
  for (const Measure& measure : detail::measures) {
    if (!measure.prometheus.name.empty() && measure.prometheus.by == by) exported.push_back(&measure);
  }
  std::ranges::stable_sort(exported, {}, [](const Measure* measure) { return measure->prometheus.position; });
  return exported;
}

void add_measure(Batches& out, std::initializer_list<std::string_view> labels, const Measure& measure,
                 const detail::MeasureTotals& totals, bool sampled) {
  const detail::Presence presence = detail::presence_under_clock(measure, measure.prometheus.presence, sampled);
  if (presence != detail::Presence::with_split && !totals.is_written(measure, presence)) return;
  const bool is_time = measure.unit == detail::MeasureUnit::nanoseconds;
  out.add(labels, is_time ? ns_as_seconds(totals[measure]) : totals[measure]);
}

void add_path_families(Batches& out, const std::vector<PathRow>& rows, const Snapshot& snapshot, bool sampled) {
  // A leak outside every phase must not go unseen.
  const detail::MeasureTotals outside(PhaseStats{.heap = snapshot.outside_heap});
  for (const Measure* measure : exported_measures(detail::SeriesBy::path)) {
    if (measure->prometheus.presence == detail::Presence::with_split && snapshot.cpu_profiled_ns == 0) continue;
    start_family(out, *measure, sampled);
    for (const PathRow& row : rows) add_measure(out, {row.phase, row.path}, *measure, row.totals, sampled);
    if (measure->field.part != detail::PhasePart::heap) continue;
    add_measure(out, {detail::outside_name, detail::outside_name}, *measure, outside, sampled);
  }
  start_family(out, LibraryFamily::idle);
  for (const PathRow& row : rows) {
    if (row.is_idle) out.add({row.phase, row.path}, ns_as_seconds(row.totals[detail::measure::self_ns]));
  }
  start_family(out, LibraryFamily::counts);
  for (const PathRow& row : rows) {
    for (const PhaseCounter& counter : row.counters) {
      out.add({row.phase, row.path, counter.name}, counter.value);
    }
  }
}

/// The native bucket that holds the middle of one of the snapshot's. That keeps each call within 14% of any point in
/// its bucket, and always in the same one, so no count falls.
std::int32_t native_index(std::uint64_t le_ns) {
  constexpr int steps_in_doubling = 8;
  const std::uint64_t width = std::max<std::uint64_t>(std::bit_floor(le_ns - 1) / steps_in_doubling, 1);
  const double middle_ns = static_cast<double>(le_ns) - static_cast<double>(width - 1) / 2;
  return static_cast<std::int32_t>(std::ceil(steps_in_doubling * std::log2(ns_as_seconds(middle_ns))));
}

/// Durations under powers of two of nanoseconds. Each is also a bound in the snapshot, so the counts are exact.
class DurationHistogram {
 public:
  explicit DurationHistogram(bool is_native) : is_native_(is_native) {}

  void add(const NameRow& row) {
    sum_ns_ += row.totals[detail::measure::duration_sum_ns];
    for (const PhaseStats* phase : row.phases) {
      if (!phase->duration) continue;
      for (const DurationBucket& bucket : phase->duration->buckets) {
        const int power = std::bit_width(std::max<std::uint64_t>(bucket.le_ns, 1) - 1);
        counts_[std::clamp(power, lowest_power, highest_power + 1) - lowest_power] += bucket.count;
        if (is_native_ && bucket.le_ns != 0) native_counts_[native_index(bucket.le_ns)] += bucket.count;
      }
      empty_ = false;
    }
  }

  void write(Batches& out, std::string_view phase) const {
    if (empty_) return;
    auto& histogram = out.add({phase}).histogram;
    histogram.bucket.clear();
    std::uint64_t below = 0;
    for (std::size_t i = 0; i < counts_.size(); ++i) {
      below += counts_[i];
      histogram.bucket.push_back({below, ns_as_seconds(std::uint64_t{1} << (lowest_power + i))});
    }
    histogram.bucket.back().upper_bound = std::numeric_limits<double>::infinity();
    histogram.sample_count = below;
    histogram.sample_sum = ns_as_seconds(sum_ns_);
    histogram.is_native = is_native_;
    histogram.native_bucket.clear();
    for (const auto& [index, count] : native_counts_) histogram.native_bucket.push_back({index, count});
  }

 private:
  static constexpr int lowest_power = 7;    // 128 ns
  static constexpr int highest_power = 38;  // 275 s

  std::array<std::uint64_t, highest_power - lowest_power + 2> counts_{};
  bool is_native_;
  std::map<std::int32_t, std::uint64_t> native_counts_;
  double sum_ns_ = 0;
  bool empty_ = true;
};

void add_duration_family(Batches& out, const std::vector<NameRow>& rows, std::size_t max_names, bool is_native) {
  start_family(out, LibraryFamily::duration);
  DurationHistogram rest(is_native);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i >= max_names || rows[i].name == detail::overflow_text) {
      rest.add(rows[i]);
    } else {
      DurationHistogram own(is_native);
      own.add(rows[i]);
      own.write(out, rows[i].name);
    }
  }
  rest.write(out, detail::overflow_text);
}

void add_name_families(Batches& out, const std::vector<NameRow>& rows, bool sampled) {
  for (const Measure* measure : exported_measures(detail::SeriesBy::name)) {
    start_family(out, *measure, sampled);
    for (const NameRow& row : rows) add_measure(out, {row.name}, *measure, row.totals, sampled);
  }
  start_family(out, LibraryFamily::stalled_threads);
  for (const NameRow& row : rows) {
    if (row.totals[detail::measure::budget_ns] != 0 || row.stalled_threads != 0) {
      out.add({row.name}, static_cast<double>(row.stalled_threads));
    }
  }
}

}  // namespace

void add_phase_families(Batches& out, const Snapshot& snapshot, const PrometheusOptions& options) {
  const PhaseRows rows = phase_rows(snapshot, options.max_paths);
  const bool sampled = snapshot.clock == "sampled";
  const double split_ns = snapshot.cpu_profiled_ns;
  add_path_families(out, rows.paths, snapshot, sampled);
  // Whoever lowers max_paths to query by phase alone still wants each phase's durations.
  add_duration_family(out, rows.names, std::max(options.max_paths, PrometheusOptions{}.max_paths),
                      options.native_histograms);
  add_name_families(out, rows.names, sampled);
  if (split_ns == 0) return;
  start_family(out, LibraryFamily::cpu_profiled);
  out.add({}, ns_as_seconds(split_ns));
}

}  // namespace observatory::server_detail
