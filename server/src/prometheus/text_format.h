// Prometheus' text format 0.0.4. prometheus-cpp's TextSerializer cannot go on with a family in a second batch, and
// sends each character through an ostream, which would be most of a scrape's time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "prometheus/exported_family.h"

namespace observatory::server_detail {

/// The shortest text that reads back as `value`, whatever the locale.
std::string number_text(double value);

/// A bound or a quantile as prometheus-cpp spells it, which is what the host's dashboards match on.
std::string host_number_text(double value);

/// The names of families, or of samples such as `x_count`, that a scrape asks for. Empty for all.
using WantedNames = std::set<std::string, std::less<>>;

/// Writes families whose names are legal and whose help is escaped. Threads: one.
class TextFormat {
 public:
  TextFormat(std::size_t expected_bytes, const WantedNames& wanted) : wanted_(wanted) { body_.reserve(expected_bytes); }

  void add(const ExportedFamily& batch, bool first);
  [[nodiscard]] std::string finish() && { return std::move(body_); }

 private:
  bool start_family(const ExportedFamily& family);
  [[nodiscard]] std::string number_label(std::string_view name, double value) const;
  void start_series(const ExportedSeries& series);
  template <class Number>
  void add_sample(std::string_view suffix, std::string_view last_label, Number value);
  void add_histogram(const ExportedSeries::Histogram& histogram);
  void add_summary(const ExportedSeries::Summary& summary);

  const WantedNames& wanted_;
  std::string body_;
  // Of the family being written.
  bool is_wanted_ = true;
  bool of_host_ = false;
  std::vector<std::string_view> only_suffixes_;  // Empty if all its samples are wanted.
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
