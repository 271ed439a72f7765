// /metrics while phases pass every limit, so that (overflow) rows appear at every depth.
#include <observatory/testing.h>

#include <array>
#include <random>

#include "scraped.h"

namespace prometheus_test {
namespace {

class ExportedOverflow : public testing::TestWithParam<std::size_t> {
 protected:
  void descend(int levels) {
    constexpr std::array names{"a", "b", "c", "d", "e", "f", "(overflow)"};
    const observatory::Phase phase(names[random_() % names.size()]);
    OBS_PHASE_COUNT("steps", 1);
    clock_.advance(std::chrono::seconds(1));
    ++calls_;
    if (levels > 1) return descend(levels - 1);
    check_scrape();
  }

  /// Making a Scraped fails the test if a series is repeated.
  void check_scrape() {
    const Scraped scraped = scrape({.max_paths = GetParam(), .process_metrics = false});
    for (const auto& [series, before] : earlier_) EXPECT_GE(scraped[series], before) << series;
    double self_seconds = 0;
    for (const auto& [series, value] : scraped.starting_with("observatory_phase_")) {
      if (series.find("_total{") != std::string::npos || series.find("_count{") != std::string::npos)
        earlier_[series] = value;
      if (series.starts_with("observatory_phase_self_seconds_total")) self_seconds += value;
      if (series.find("/(overflow)") != std::string::npos) ++nested_;
    }
    EXPECT_EQ(self_seconds, calls_);
  }

  observatory::testing::ManualClock clock_;
  std::mt19937 random_{GetParam()};
  Samples earlier_;
  int calls_ = 0;
  int nested_ = 0;
};

TEST_P(ExportedOverflow, NoSeriesIsRepeatedAndNoCounterFalls) {
  observatory::set_limits({.depth = 4, .repeats = 2, .paths = 20, .names = 5});
  for (int round = 0; round < 60 && !HasFailure(); ++round) descend(7 - round % 7);
  EXPECT_EQ(nested_ != 0, GetParam() != 0);
}

INSTANTIATE_TEST_SUITE_P(MaxPaths, ExportedOverflow, testing::Values(0, 12, 1000));

}  // namespace
}  // namespace prometheus_test
