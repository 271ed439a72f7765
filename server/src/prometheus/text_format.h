// Prometheus' text format 0.0.4. prometheus-cpp's TextSerializer cannot go on with a family in a second batch, and
// sends each character through an ostream, which would be most of a scrape's time.
#pragma once

#include <prometheus/metric_family.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace observatory::server_detail {

/// The shortest text that reads back as `value`, whatever the locale.
std::string number_text(double value);

/// Writes families whose names are legal and whose help is escaped. Threads: one.
class TextFormat {
 public:
  explicit TextFormat(std::size_t expected_bytes) { body_.reserve(expected_bytes); }

  void add(const ::prometheus::MetricFamily& batch, bool first);
  [[nodiscard]] std::string finish() && { return std::move(body_); }

 private:
  void start_series(const ::prometheus::ClientMetric& series);
  template <class Number>
  void add_sample(std::string_view suffix, std::string_view last_label, Number value);
  void add_histogram(const ::prometheus::ClientMetric::Histogram& histogram);
  void add_summary(const ::prometheus::ClientMetric::Summary& summary);

  std::string body_;
  // Of the series being written.
  std::string_view name_;
  std::string_view labels_;  // Each with a comma after it.
  std::int64_t timestamp_ms_ = 0;
  // Scratch space that only grows.
  std::string label_space_;
  std::string line_space_;
  // The `le` label of each bucket of the histogram before, which the next one is likely to share.
  std::vector<std::pair<double, std::string>> bounds_;
};

}  // namespace observatory::server_detail
