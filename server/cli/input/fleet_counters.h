#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "input/prometheus_api.h"

namespace observatory::cli {

/// Some series, and a span that ends `offset` before the moment of the query.
struct SeriesSpan {
  std::string selector{};
  std::chrono::milliseconds length{};
  std::chrono::milliseconds offset{0};
  /// For the series of whole processes, which lack the labels of a path. It matches at least the same instances.
  std::string process_selector{};
};

/// What a fleet's counters gained in a span, in PromQL. increase() extrapolates, and misses what a series had at its
/// first scrape, which for a rare or early phase is everything. So the span of an instance that restarted is cut into
/// one for each process, and each series counts by its own samples. Each function throws a Failure. Threads: one.
class FleetCounters {
 public:
  /// Past so many, the queries would take too long, and increase() is used across restarts.
  static constexpr std::size_t most_restarts = 1000;

  FleetCounters(PrometheusApi& api, SeriesSpan span);

  /// A sample for each clock of each instance.
  std::vector<QuerySample> clocks();
  /// For each instance, the number of intervals between its scrapes; and of those in which it split its self time.
  std::vector<QuerySample> intervals();
  std::vector<QuerySample> split_intervals();
  /// Summed by `labels`, which have commas between them. Without those that gained nothing.
  std::map<QueryLabels, double> gains(std::string_view family, const std::string& labels);

  [[nodiscard]] bool is_exact() const noexcept { return is_exact_; }

 private:
  /// The part of the span in which one process was scraped.
  struct Life {
    SeriesSpan span{};
    bool is_first = false;
  };

  [[nodiscard]] std::vector<QuerySample> sum_by_instance(const std::string& series);
  void find_lives(const QueryLabels& instance);

  PrometheusApi& api_;
  SeriesSpan span_;
  std::vector<Life> lives_;  ///< Of the instances that restarted.
  bool is_exact_ = true;
};

}  // namespace observatory::cli
