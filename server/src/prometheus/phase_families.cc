#include "prometheus/phase_families.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "prometheus/library_families.h"
#include "prometheus/phase_rows.h"

namespace observatory::server_detail {
namespace {

double ns_as_seconds(std::uint64_t ns) { return static_cast<double>(ns) / 1e9; }

void add_path_families(Batches& out, const std::vector<PathRow>& rows, bool estimated) {
  start_family(out, LibraryFamily::self_seconds, estimated);
  for (const PathRow& row : rows) out.add({row.phase, row.path}, ns_as_seconds(row.self_ns));
  start_family(out, LibraryFamily::total_seconds, estimated);
  for (const PathRow& row : rows) out.add({row.phase, row.path}, ns_as_seconds(row.total_ns));
  start_family(out, LibraryFamily::calls);
  for (const PathRow& row : rows) out.add({row.phase, row.path}, static_cast<double>(row.calls));
  start_family(out, LibraryFamily::wait_seconds);
  for (const PathRow& row : rows) {
    if (row.wait_ns != 0) out.add({row.phase, row.path}, ns_as_seconds(row.wait_ns));
  }
  start_family(out, LibraryFamily::allocated_bytes);
  for (const PathRow& row : rows) {
    if (row.allocated_bytes) out.add({row.phase, row.path}, static_cast<double>(*row.allocated_bytes));
  }
  start_family(out, LibraryFamily::peak_bytes);
  for (const PathRow& row : rows) {
    if (row.peak_bytes) out.add({row.phase, row.path}, static_cast<double>(*row.peak_bytes));
  }
  start_family(out, LibraryFamily::counts);
  for (const PathRow& row : rows) {
    for (const PhaseCounter& counter : row.counters) {
      out.add({row.phase, row.path, counter.name}, static_cast<double>(counter.value));
    }
  }
}

/// Durations under powers of two of nanoseconds. Each is also a bound in the snapshot, so the counts are exact.
class DurationHistogram {
 public:
  void add(const NameRow& row) {
    for (const DurationStats* duration : row.durations) {
      sum_ns_ += duration->sum_ns;
      for (const DurationBucket& bucket : duration->buckets) {
        const int power = std::bit_width(std::max<std::uint64_t>(bucket.le_ns, 1) - 1);
        counts_[std::clamp(power, lowest_power, highest_power + 1) - lowest_power] += bucket.count;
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
  }

 private:
  static constexpr int lowest_power = 7;    // 128 ns
  static constexpr int highest_power = 38;  // 275 s

  std::array<std::uint64_t, highest_power - lowest_power + 2> counts_{};
  std::uint64_t sum_ns_ = 0;
  bool empty_ = true;
};

void add_duration_family(Batches& out, const std::vector<NameRow>& rows, std::size_t max_names) {
  start_family(out, LibraryFamily::duration);
  DurationHistogram rest;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i >= max_names || rows[i].phase == overflow_label) {
      rest.add(rows[i]);
    } else {
      DurationHistogram own;
      own.add(rows[i]);
      own.write(out, rows[i].phase);
    }
  }
  rest.write(out, overflow_label);
}

void add_name_families(Batches& out, const std::vector<NameRow>& rows) {
  start_family(out, LibraryFamily::open_calls);
  for (const NameRow& row : rows) out.add({row.phase}, static_cast<double>(row.open));
  start_family(out, LibraryFamily::budget);
  for (const NameRow& row : rows) {
    if (row.budget_ns != 0) out.add({row.phase}, ns_as_seconds(row.budget_ns));
  }
  // Zeros for a phase with a budget let increase() see its first slow call.
  start_family(out, LibraryFamily::over_budget_calls);
  for (const NameRow& row : rows) {
    if (row.budget_ns != 0 || row.over_budget_calls != 0) {
      out.add({row.phase}, static_cast<double>(row.over_budget_calls));
    }
  }
  start_family(out, LibraryFamily::stalled_threads);
  for (const NameRow& row : rows) {
    if (row.budget_ns != 0 || row.stalled_threads != 0) out.add({row.phase}, static_cast<double>(row.stalled_threads));
  }
}

}  // namespace

void add_phase_families(Batches& out, const Snapshot& snapshot, std::size_t max_paths) {
  const PhaseRows rows = phase_rows(snapshot, max_paths);
  add_path_families(out, rows.paths, snapshot.clock == "sampled");
  // Whoever lowers max_paths to query by phase alone still wants each phase's durations.
  add_duration_family(out, rows.names, std::max(max_paths, PrometheusOptions{}.max_paths));
  add_name_families(out, rows.names);
}

}  // namespace observatory::server_detail
