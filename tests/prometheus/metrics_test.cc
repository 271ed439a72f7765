// The program's own metrics on /metrics.
#include <observatory/prometheus.h>
#include <prometheus/text_serializer.h>

#include <limits>
#include <string>
#include <thread>
#include <vector>

#include "scraped.h"

namespace prometheus_test {
namespace {

using observatory::Counter;
using observatory::Family;
using observatory::Gauge;
using observatory::Histogram;
using observatory::Unit;

TEST(ExportedMetrics, FractionsAndTotalsOfTheHostAreCounters) {
  observatory::Counter("busy", {.unit = observatory::Unit::seconds}).add(std::chrono::milliseconds(1250));
  const observatory::CallbackCounter hits{"hits", "", [] { return 7.5; }};
  observatory::reset();
  const Scraped scraped = scrape();
  EXPECT_EQ(scraped["busy_seconds_total"], 1.25);
  EXPECT_EQ(scraped["hits_total"], 7.5);
  EXPECT_THAT(scraped.body, HasSubstr("# TYPE hits_total counter"));
}

TEST(ExportedMetrics, EachTypeIsWrittenInFull) {
  Counter("compiler.tokens", "Tokens read.").add(12);
  Gauge("load").set(0.1);
  const Histogram sizes = Family<Histogram>("size", "Sizes.", {"op"}, {0.5, 10}).with({"get"});
  for (const double size : {0.5, 7.0, 8.0, 100.0}) sizes.observe(size);
  EXPECT_THAT(get("/metrics"), HasSubstr(R"(# HELP compiler_tokens_total Tokens read.
# TYPE compiler_tokens_total counter
compiler_tokens_total 12
# HELP load load
# TYPE load gauge
load 0.1
# HELP size Sizes.
# TYPE size histogram
size_bucket{op="get",le="0.5"} 1
size_bucket{op="get",le="10"} 3
size_bucket{op="get",le="+Inf"} 4
size_sum{op="get"} 115.5
size_count{op="get"} 4
)"));
}

TEST(ExportedMetrics, NumbersReadBackExactly) {
  using Limits = std::numeric_limits<double>;
  const Family<Gauge> gauges("g", "", {"n"});
  const std::vector<double> values{-1, 1e-300, Limits::lowest(), 0x1p63, 0x1p53 + 2, 1.0 / 3, -Limits::infinity()};
  for (std::size_t i = 0; i < values.size(); ++i) gauges.with({i}).set(values[i]);
  const Scraped scraped = scrape();
  for (std::size_t i = 0; i < values.size(); ++i) EXPECT_EQ(scraped["g{n=\"" + std::to_string(i) + "\"}"], values[i]);
  EXPECT_THAT(scraped.body, HasSubstr(" -Inf\n"));
}

TEST(ExportedMetrics, NamesAreMadeLegalAndSuffixesAreNeverDoubled) {
  Counter("done_total").add();
  Counter("sent", {.unit = Unit::bytes}).add();
  Counter("read_total", {.unit = Unit::bytes}).add();
  Counter("busy.seconds", {.unit = Unit::seconds}).add();
  Counter("bytes_written", {.unit = Unit::bytes}).add();
  for (const char* name : {"2xx", "ns::size", "größe", "_hidden", ""}) Gauge(name).set(1);
  const Scraped scraped = scrape();
  for (const char* name : {"done_total", "sent_bytes_total", "read_bytes_total", "busy_seconds_total",
                           "bytes_written_total", "_2xx", "ns__size", "gr__e", "_hidden", "_unnamed_"}) {
    EXPECT_EQ(scraped[name], 1) << name;
  }
  EXPECT_THAT(scraped.starting_with("observatory_problems"), IsEmpty());
}

TEST(ExportedMetrics, HelpAndLabelValuesAreEscaped) {
  Family<Gauge>("g", "a\\b\n\"c\"", {"__name__", "1 x"}).with({"a\\b\n\"c\"", ""}).set(1);
  EXPECT_THAT(get("/metrics"), HasSubstr(R"(# HELP g a\\b\n"c"
# TYPE g gauge
g{_name__="a\\b\n\"c\"",_1_x=""} 1
)"));
}

TEST(ExportedMetrics, FirstRecordedKeepsANameThatTwoWant) {
  Counter("a.b").add(1);
  Counter("a_b").add(2);
  Counter("a_b_total").add(3);
  Histogram("x", "", {1}).observe(1);
  Gauge("x_count").set(4);
  Gauge("y_sum").set(5);
  Histogram("y", "", {1}).observe(1);
  Gauge("y_count").set(6);
  Counter("observatory_phase_calls").add(7);
  Gauge("observatory_phase_duration_seconds_sum").set(8);
  const Scraped scraped = scrape();
  EXPECT_EQ(scraped.starting_with("a_"), (Samples{{"a_b_total", 1}}));
  EXPECT_EQ(scraped["x_count"], 1);
  EXPECT_EQ(scraped.starting_with("y"), (Samples{{"y_sum", 5}, {"y_count", 6}}));
  EXPECT_THAT(scraped.starting_with("observatory_phase"), IsEmpty());
  EXPECT_EQ(scraped.problems("name_collision"), 6);
  EXPECT_THAT(get("/stats.json"),
              HasSubstr(R"(leaves out metric \"a_b\": it needs the name a_b_total, which is taken by metric \"a.b\")"));
}

TEST(ExportedMetrics, CollisionsAreFoundAmongManyNames) {
  for (const char* separator : {".", "_"}) {
    for (int i = 0; i < 500; ++i) Histogram(std::string("h") + separator + std::to_string(i), "", {}).observe(1);
  }
  const Scraped scraped = scrape();
  EXPECT_EQ(scraped.starting_with("h_").size(), 1500U);
  EXPECT_EQ(scraped.problems("name_collision"), 500);
}

TEST(ExportedMetrics, LabelThatCollidesIsRenamed) {
  Family<Histogram>("h", "", {"le", "a.b", "a_b", "zone"}, {}).with({1, 2, 3, 4}).observe(1);
  const observatory::PrometheusOptions options{.labels = {{"zone", "eu"}}};
  const Scraped scraped = scrape(options);
  EXPECT_EQ(scraped[R"(h_bucket{exported_le="1",a_b="2",exported_a_b="3",exported_zone="4",zone="eu",le="+Inf"})"], 1);
  EXPECT_EQ(scraped[R"(observatory_problems_total{kind="label_collision",zone="eu"})"], 3);
  EXPECT_THAT(get("/stats.json", options), HasSubstr(R"(the label \"le\" of metric \"h\" exported_le)"));
}

TEST(ExportedMetrics, PrefixIsForTheProgramsNamesAndConstantLabelsAreForAll) {
  { OBS_PHASE("p"); }
  OBS_COUNT("2xx");
  const Scraped scraped = scrape({.prefix = "my-app", .labels = {{"version", "7\xFF"}}});
  EXPECT_EQ(scraped["my_app_2xx_total{version=\"7\uFFFD\"}"], 1);
  EXPECT_EQ(scraped.starting_with("observatory_phase_calls_total{").size(), 1U);
  EXPECT_EQ(scraped.starting_with("observatory_build_info{exported_version=").size(), 1U);
  EXPECT_THAT(scraped.starting_with("observatory_problems"), IsEmpty());
  for (const auto& [sample, value] : scraped.samples) EXPECT_THAT(sample, HasSubstr("version=\"7\uFFFD\""));
  EXPECT_EQ(scrape({.prefix = "app_"})["app_2xx_total"], 1);
}

TEST(ExportedMetrics, ConstantLabelGivesWayToTheLibrarysOwn) {
  { OBS_PHASE("p"); }
  const Scraped scraped = scrape({.labels = {{"path", "/srv"}}});
  EXPECT_EQ(scraped[R"(observatory_phase_calls_total{phase="p",path="p",exported_path="/srv"})"], 1);
  EXPECT_EQ(scraped[R"(observatory_problems_total{kind="label_collision",exported_path="/srv"})"], 1);
}

TEST(ExportedMetrics, FamiliesOfEverySizeComeOutWhole) {
  Samples expected;
  for (const int size : {1000, 1, 64, 0, 65, 128, 63}) {
    const std::string name = "f" + std::to_string(size);
    const Family<Counter> family(name, "", {name});
    for (int i = 0; i < size; ++i) {
      family.with({i}).add(size + i);
      expected[std::string(name).append("_total{").append(name).append("=\"") + std::to_string(i) + "\"}"] = size + i;
    }
  }
  const Scraped scraped = scrape();
  EXPECT_EQ(scraped.starting_with("f"), expected);
  EXPECT_THAT(scraped.body, Not(HasSubstr("f0_total")));
}

TEST(ExportedMetrics, ResetChangesNothing) {
  OBS_COUNT("n", 5);
  observatory::reset();
  OBS_COUNT("n", 2);
  EXPECT_EQ(scrape()["n_total"], 7);
  EXPECT_EQ(Scraped(prometheus::TextSerializer().Serialize(observatory::make_collectable()->Collect()))["n_total"], 7);
}

TEST(ExportedMetrics, ProblemsOfTheCoreAreCountedByKind) {
  const Counter counter("n");
  counter.add(-1);
  counter.add(-2);
  EXPECT_EQ(scrape().problems("negative_add"), 2);
}

TEST(ExportedMetrics, CollectableThroughPrometheusCppsSerializerGivesTheSameSamples) {
  { OBS_PHASE("a/\"b\""); }
  const Family<Counter> counters("c", "two\nlines", {"i"});
  for (int i = 0; i < 200; ++i) counters.with({i}).add(i);
  Histogram("h", "", {0.25, 8}).observe(3);
  const observatory::PrometheusOptions options{.labels = {{"zone", "eu"}}, .process_metrics = false};
  const auto comparable = [](const Scraped& scraped) {
    // The two spell a bound with different numbers of digits.
    std::map<std::pair<std::string, double>, double> samples;
    for (const auto& [sample, value] : scraped.samples) {
      const std::size_t le = sample.find("le=\"");
      if (sample.starts_with("observatory_scrape")) continue;
      samples[{sample.substr(0, le), le == std::string::npos ? 0 : std::stod(sample.substr(le + 4))}] = value;
    }
    return samples;
  };
  const Scraped theirs(prometheus::TextSerializer().Serialize(observatory::make_collectable(options)->Collect()));
  EXPECT_GT(theirs.samples.size(), 240U);
  EXPECT_EQ(comparable(scrape(options)), comparable(theirs));
}

TEST(ExportedMetrics, ScrapesAtOnceAreAllCounted) {
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([] {
      for (int i = 0; i < 10; ++i) {
        OBS_COUNT("n");
        EXPECT_GT(scrape()["n_total"], i);
      }
    });
  }
  threads.clear();
  const Scraped scraped = scrape();
  EXPECT_EQ(scraped["observatory_scrapes_total"], 40);
  EXPECT_GT(scraped["observatory_scrape_seconds_total"], 0);
}

}  // namespace
}  // namespace prometheus_test
