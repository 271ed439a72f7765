#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <fstream>
#include <limits>
#include <random>

#include "sample.h"

namespace observatory {
namespace {

// The parser is strict: it throws on bad syntax and on what is not UTF-8.
nlohmann::json parsed_dump(const Snapshot& snapshot) {
  return nlohmann::json::parse(text_of(snapshot, {Format::json}));
}

nlohmann::json dumped_gauge(double value) {
  const Snapshot snapshot{.metrics = {{"g", MetricType::gauge, "", Unit::none, {{.value = value}}}}};
  return parsed_dump(snapshot)["metrics"][0]["series"][0]["value"];
}

// dump-version-1.json is never regenerated: it stands for the dumps that users have saved.
TEST(JsonReport, KeepsEveryKeyAndValueOfVersionOne) {
  const auto saved = nlohmann::json::parse(std::ifstream(REPORT_TEST_FOLDER "/dump-version-1.json")).flatten();
  Snapshot sample = sample_snapshot();
  sample.problems[0].message = "\"lex\" went past the limit on paths.";  // As the sample had it when it was saved.
  const auto current = parsed_dump(sample).flatten();
  ASSERT_GT(saved.size(), 100U);
  for (auto entry = saved.begin(); entry != saved.end(); ++entry) {
    ASSERT_TRUE(current.contains(entry.key())) << entry.key();
    EXPECT_EQ(current.at(entry.key()).dump(), entry.value().dump()) << entry.key();
  }
}

TEST(JsonReport, AnyBytesInAnyStringGiveValidJson) {
  std::mt19937 random(11);
  for (int round = 0; round < 300; ++round) {
    std::string bytes(random() % 12, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random() % (round % 2 == 0 ? 128 : 256));
    PhaseStats phase = phase_of(bytes, 1, 1);
    phase.counters = {{bytes, 1}};
    phase.memory = MemoryStats{.peak_detail = bytes};
    nlohmann::json dump =
        parsed_dump({.process = {bytes},
                     .clock = bytes,
                     .phases = {phase},
                     .metrics = {{bytes, MetricType::gauge, bytes, Unit::none, {{.labels = {{bytes, bytes}}}}}},
                     .threads = {{1, bytes, {{bytes}}}},
                     .slowest = {{bytes, {{.detail = bytes, .path = {bytes}}}}},
                     .problems = {{bytes, 1, bytes}}});
    if (round % 2 == 0) {
      ASSERT_EQ(dump["phases"][0]["name"].get<std::string>(), bytes);
    }
  }
}

TEST(JsonReport, KeepsUnicodeAndReplacesWhatIsNot) {
  nlohmann::json dump = parsed_dump({.process = {"é😀\xFF"}});
  EXPECT_EQ(dump["process"]["name"].get<std::string>(), "é😀\uFFFD");
}

TEST(JsonReport, IntegersAreExact) {
  const Snapshot snapshot{.metrics = {{"c", MetricType::counter, "", Unit::none, {{.count = UINT64_MAX}}}}};
  EXPECT_NE(text_of(snapshot, {Format::json}).find("\"value\":18446744073709551615}"), std::string::npos);
}

TEST(JsonReport, NumbersReadBackExactlyAndNonFiniteOnesAreStrings) {
  using Limits = std::numeric_limits<double>;
  for (const double value : {0.1, -1.0 / 3, 1e15, 1e22, Limits::lowest(), Limits::denorm_min()}) {
    EXPECT_EQ(dumped_gauge(value).get<double>(), value);
  }
  EXPECT_EQ(dumped_gauge(Limits::infinity()).dump(), "\"+Inf\"");
  EXPECT_EQ(dumped_gauge(-Limits::infinity()).dump(), "\"-Inf\"");
  EXPECT_EQ(dumped_gauge(Limits::quiet_NaN()).dump(), "\"NaN\"");
}

}  // namespace
}  // namespace observatory
