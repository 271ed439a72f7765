// Instant queries of Prometheus's HTTP API.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "input/source.h"

namespace observatory::cli {

using QueryLabels = std::map<std::string, std::string>;

/// Empty if absent, as in PromQL.
std::string label_in(const QueryLabels& labels, const std::string& name);

struct QuerySample {
  QueryLabels labels{};
  double value = 0;
};

struct QueryPoint {
  std::int64_t unix_ms = 0;
  double value = 0;
};

struct QuerySeries {
  QueryLabels labels{};
  std::vector<QueryPoint> points{};  ///< Earliest first, and never empty.
};

/// Every query is evaluated at one moment, so that the answers fit together. Each function throws a Failure that names
/// the source. Threads: one.
class PrometheusApi {
 public:
  /// Asks for the server's time, which also shows soon whether it answers at all.
  PrometheusApi(const Source& source, const ReadOptions& options);

  /// The samples of an instant vector, without those that are not numbers.
  std::vector<QuerySample> query(const std::string& expression);
  /// The same of a range vector.
  std::vector<QuerySeries> query_samples(const std::string& expression);

  [[nodiscard]] std::int64_t unix_ms() const noexcept { return unix_ms_; }
  /// What the server has said of answers that may be incomplete.
  [[nodiscard]] const std::set<std::string>& warnings() const noexcept { return warnings_; }

 private:
  std::vector<QuerySeries> ask(const std::string& expression, const std::string& time, std::chrono::seconds patience);

  const Source& source_;
  std::chrono::milliseconds timeout_;
  std::vector<Header> headers_;
  std::int64_t unix_ms_ = 0;
  std::set<std::string> warnings_;
};

}  // namespace observatory::cli
