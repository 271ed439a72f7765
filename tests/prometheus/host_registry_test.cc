// A host's own prometheus-cpp registries on Observatory's routes.
#include <observatory/prometheus.h>
#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/summary.h>
#include <prometheus/text_serializer.h>

#include <functional>
#include <memory>
#include <stdexcept>
#include <utility>
#include <vector>

#include "scraped.h"

namespace prometheus_test {
namespace {

using Families = std::vector<prometheus::MetricFamily>;

class Scripted : public prometheus::Collectable {
 public:
  explicit Scripted(std::function<Families()> collect) : collect_(std::move(collect)) {}
  [[nodiscard]] Families Collect() const override { return collect_(); }

 private:
  std::function<Families()> collect_;
};

prometheus::ClientMetric untyped_series(std::vector<prometheus::ClientMetric::Label> labels, double value) {
  prometheus::ClientMetric series;
  series.label = std::move(labels);
  series.untyped.value = value;
  return series;
}

class HostRegistry : public testing::Test {
 protected:
  prometheus::Counter& counter(const std::string& name, const prometheus::Labels& labels = {}) {
    return prometheus::BuildCounter().Name(name).Help("Of the host.").Register(*registry).Add(labels);
  }

  void add_one_of_each_type() {
    counter("busy_seconds_total", {{"core", "0"}}).Increment(1.25);
    prometheus::BuildGauge().Name("job:depth").Register(*registry).Add({}).Set(-3);
    auto& sizes = prometheus::BuildHistogram().Name("size").Register(*registry).Add({}, std::vector<double>{1, 10});
    for (const double size : {1, 5, 6, 50}) sizes.Observe(size);
    const prometheus::Summary::Quantiles median{{0.5, 0.01}};
    prometheus::BuildSummary().Name("lag").Register(*registry).Add({}, median).Observe(4);
  }

  void add_scripted(std::function<Families()> collect) {
    options.collectables.emplace_back(std::make_shared<Scripted>(std::move(collect)));
  }

  std::shared_ptr<prometheus::Registry> registry = std::make_shared<prometheus::Registry>();
  observatory::PrometheusOptions options{.collectables = {registry}};
};

TEST_F(HostRegistry, KeepsItsNamesOnMetrics) {
  add_one_of_each_type();
  options.prefix = "app";
  const Scraped scraped = scrape(options);
  EXPECT_EQ(scraped[R"(busy_seconds_total{core="0"})"], 1.25);
  EXPECT_EQ(scraped["job:depth"], -3);
  EXPECT_EQ(scraped.starting_with("size"), (Samples{{R"(size_bucket{le="1"})", 1},
                                                    {R"(size_bucket{le="10"})", 3},
                                                    {R"(size_bucket{le="+Inf"})", 4},
                                                    {"size_sum", 62},
                                                    {"size_count", 4}}));
  EXPECT_EQ(scraped.starting_with("lag"), (Samples{{R"(lag{quantile="0.5"})", 4}, {"lag_sum", 4}, {"lag_count", 1}}));
}

TEST_F(HostRegistry, SeriesAreSpelledAsPrometheusCppSpellsThemAndOursAsBefore) {
  const std::vector<double> bounds{1e-5, 0.0005, 0.07, 0.1 + 0.2, 1.0 / 3, 1e6, 1e16, 1e17};
  prometheus::BuildHistogram().Name("host_size").Register(*registry).Add({{"a", "b"}}, bounds).Observe(1);
  const prometheus::Summary::Quantiles quantiles{{0.0005, 0.0001}, {0.07, 0.01}};
  prometheus::BuildSummary().Name("host_lag").Register(*registry).Add({}, quantiles).Observe(4);
  observatory::Histogram("own_size", "", bounds).observe(1);
  const Scraped scraped = scrape(options);
  EXPECT_EQ(scraped.starting_with("host_"),
            Scraped(prometheus::TextSerializer().Serialize(registry->Collect())).samples);
  EXPECT_EQ(scraped[R"(host_size_bucket{a="b",le="0.0005"})"], 0);
  EXPECT_EQ(scraped[R"(own_size_bucket{le="5e-04"})"], 0);
  EXPECT_THAT(get("/stats.json", options), HasSubstr(R"("quantile":"0.0005")"));
}

TEST_F(HostRegistry, ShowsInTheDump) {
  add_one_of_each_type();
  const std::string dump = get("/stats.json", options);
  EXPECT_THAT(dump, HasSubstr(R"("name":"busy_seconds_total","type":"counter","help":"Of the host.","unit":"seconds",)"
                              R"("series":[{"labels":{"core":"0"},"value":1.25}])"));
  EXPECT_THAT(dump, HasSubstr(R"("count":4,"sum":62)"));
  EXPECT_THAT(dump, testing::ContainsRegex(R"("le":10(\.0)?,"count":2\})"));
  EXPECT_THAT(dump, HasSubstr(R"({"labels":{"quantile":"0.5"},"value":4)"));
  EXPECT_THAT(dump, HasSubstr(R"("name":"lag_count","type":"counter")"));
  EXPECT_THAT(get("/stats.txt", options), HasSubstr("job:depth"));
}

TEST_F(HostRegistry, WindowShowsWhatWasAddedInIt) {
  prometheus::Counter& busy = counter("busy_total");
  busy.Increment(100);
  add_scripted([&busy] {
    busy.Increment(0.5);
    return Families();
  });
  EXPECT_THAT(get("/stats.json?seconds=0.01", options), HasSubstr(R"("series":[{"labels":{},"value":0.5}])"));
}

TEST_F(HostRegistry, WinsANameFromTheProgramButNotFromTheLibrary) {
  OBS_COUNT("requests_total", 1);
  counter("requests_total").Increment(2);
  counter("observatory_scrapes_total").Increment(3);
  counter("process_cpu_seconds_total").Increment(4000);
  const Scraped scraped = scrape(options);
  EXPECT_EQ(scraped["requests_total"], 2);
  EXPECT_EQ(scraped["observatory_scrapes_total"], 0);
  EXPECT_EQ(scraped["process_cpu_seconds_total"], 4000);
  EXPECT_EQ(scraped.problems("host_name_collision"), 2);
  const std::string dump = get("/stats.json", options);
  EXPECT_THAT(dump, HasSubstr(R"("kind":"host_name_collision","count":2)"));
  EXPECT_THAT(dump, HasSubstr(R"x("name":"requests_total (host)")x"));
}

TEST_F(HostRegistry, TwoWithOneFamilyAreMergedAndRepeatsAreLeftOut) {
  counter("n_total", {{"a", "1"}}).Increment(1);
  registry = std::make_shared<prometheus::Registry>();
  options.collectables.emplace_back(registry);
  counter("n_total", {{"a", "2"}}).Increment(2);
  counter("n_total", {{"a", "1"}, {"b", ""}}).Increment(3);
  const Scraped scraped = scrape(options);
  EXPECT_EQ(scraped.starting_with("n_"), (Samples{{R"(n_total{a="1"})", 1}, {R"(n_total{a="2"})", 2}}));
  EXPECT_EQ(scraped.problems("host_series_repeated"), 1);
}

TEST_F(HostRegistry, ConstantLabelIsAddedOnce) {
  counter("n_total", {{"zone", "eu"}}).Increment(1);
  counter("n_total", {{"zone", "us"}}).Increment(2);
  options.labels = {{"zone", "eu"}};
  EXPECT_EQ(scrape(options).starting_with("n_"),
            (Samples{{R"(n_total{zone="eu"})", 1}, {R"(n_total{exported_zone="us",zone="eu"})", 2}}));
}

TEST_F(HostRegistry, IllFormedBytesAreRepairedAndTimestampsKept) {
  add_scripted([] {
    // Overlong, a surrogate, past U+10FFFF, cut short, NUL; then two that are well formed.
    const std::string odd = std::string("\xC0\x80|\xED\xA0\x80|\xF4\x90\x80\x80|\xE2\x82|") + '\0' + "|€😀";
    prometheus::ClientMetric series = untyped_series({{"a b", odd}}, 7);
    series.timestamp_ms = 1234;
    return Families{{"odd name", "\xFF\n", prometheus::MetricType::Untyped, {series}}};
  });
  EXPECT_THAT(get("/metrics", options), HasSubstr("# HELP odd_name �\\n\n# TYPE odd_name untyped\n"
                                                  "odd_name{a_b=\"��|���|����|��|�|€😀\"} 7 1234\n"));
}

TEST_F(HostRegistry, OneThatThrowsOrIsNullCostsOnlyItsOwnMetrics) {
  counter("n_total").Increment(1);
  add_scripted([]() -> Families { throw std::runtime_error("secret"); });
  options.collectables.emplace_back(std::shared_ptr<prometheus::Registry>());
  const Scraped scraped = scrape(options);
  EXPECT_EQ(scraped["n_total"], 1);
  EXPECT_EQ(scraped.problems("host_collect_failed"), 1);
  EXPECT_THAT(get("/stats.json", options),
              testing::AllOf(HasSubstr("collectables[1] threw"), Not(HasSubstr("secret"))));
}

}  // namespace
}  // namespace prometheus_test
