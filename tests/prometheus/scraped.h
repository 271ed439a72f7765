#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <observatory/observatory.h>
#include <observatory/server.h>

#include <cmath>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <string_view>

namespace prometheus_test {

inline std::string get(const std::string& target, const observatory::PrometheusOptions& options = {}) {
  const observatory::Response response = observatory::handle(
      {.target = target, .host = "localhost"}, {.token = "", .allow_anonymous = true, .prometheus = options});
  EXPECT_EQ(response.status, 200) << response.body;
  return response.body;
}

/// A body in the text format, by sample. Making one fails the test if a sample or a family is repeated.
class Scraped {
 public:
  explicit Scraped(std::string text) : body(std::move(text)) {
    std::istringstream lines(body);
    std::set<std::string> families;
    for (std::string line; std::getline(lines, line);) {
      const std::size_t space = line.rfind(' ');
      const std::string head = line.substr(0, space);
      if (line.starts_with("# TYPE ")) {
        EXPECT_TRUE(families.insert(head).second) << line;
      } else if (!line.starts_with("# HELP ")) {
        EXPECT_TRUE(samples.emplace(head, std::stod(line.substr(space))).second) << line;
      }
    }
  }

  /// NaN, which equals nothing, when it is absent.
  double operator[](const std::string& sample) const {
    const auto found = samples.find(sample);
    return found == samples.end() ? std::nan("") : found->second;
  }

  [[nodiscard]] std::map<std::string, double> starting_with(std::string_view start) const {
    std::map<std::string, double> found = samples;
    std::erase_if(found, [&](const auto& sample) { return !sample.first.starts_with(start); });
    return found;
  }

  [[nodiscard]] double problems(const std::string& kind) const {
    return (*this)["observatory_problems_total{kind=\"" + kind + "\"}"];
  }

  std::string body;
  std::map<std::string, double> samples;
};

inline Scraped scrape(const observatory::PrometheusOptions& options = {}) { return Scraped(get("/metrics", options)); }

using Samples = std::map<std::string, double>;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

}  // namespace prometheus_test
