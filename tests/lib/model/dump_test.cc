#include <observatory/observatory.h>

#include <nlohmann/json.hpp>

#include <deque>
#include <fstream>
#include <limits>
#include <random>
#include <sstream>

#include "dumps.h"

namespace observatory {
namespace {

void expect_round_trip(const Snapshot& snapshot) {
  const std::string dump = dump_of(snapshot);
  EXPECT_EQ(dump_of(snapshot_in(dump)), dump);
}

std::string replaced(std::string text, std::string_view old, std::string_view fresh) {
  return text.replace(text.find(old), old.size(), fresh);
}

std::string error_after(std::string_view old, std::string_view fresh) {
  const DumpResult result = read_dump(replaced(dump_of(sample_snapshot()), old, fresh));
  EXPECT_FALSE(result);
  EXPECT_THAT(result.snapshot.phases, IsEmpty());
  return result.error;
}

TEST(ReadDump, GivesTheSameReportInEachFormat) {
  const Snapshot read = snapshot_in(dump_of(sample_snapshot()));
  for (const Format format :
       {Format::tree, Format::flat, Format::pipeline, Format::nvp, Format::json, Format::folded}) {
    EXPECT_EQ(text_of(read, {format}), text_of(sample_snapshot(), {format}));
  }
  EXPECT_EQ(read.find_phase({"compile", "parse file"})->id, 2U);
  EXPECT_EQ(read.slowest.at(0).runs.at(0).ended_ns, 1'000'000'000U);
}

TEST(ReadDump, KeepsTheHostAndTheLabelForTheHeading) {
  const Snapshot read = snapshot_in(dump_of({.process = {"cc", 41, 0, "web-1", "canary\n"}}));
  EXPECT_THAT(text_of(read, {}), ::testing::StartsWith("cc [canary_] (pid 41) on web-1, 0 ns elapsed\n"));
}

TEST(ReadDump, OpensASavedDumpOfVersionOneWhole) {
  std::ostringstream saved;
  saved << std::ifstream(REPORT_TEST_FOLDER "/dump-version-1.json").rdbuf();
  EXPECT_EQ(nlohmann::json::parse(dump_of(snapshot_in(saved.str()))), nlohmann::json::parse(saved.str()));
}

TEST(ReadDump, KeepsEveryNumberExactly) {
  using Limits = std::numeric_limits<double>;
  std::vector<double> values{
      0.1,       -0.0,     0x1p63, -0x1p63, 0x1p64, 1.2345678901234568e20, Limits::max(), Limits::denorm_min(),
      -HUGE_VAL, HUGE_VAL, NAN};
  std::mt19937_64 random(5);
  for (int i = 0; i < 300; ++i) values.push_back(std::bit_cast<double>(random()));
  for (const double value : values) {
    expect_round_trip(
        {.phase_cost_ns = value,
         .metrics = {{"g", MetricType::gauge, "", Unit::none, {{.value = value}}},
                     {"c", MetricType::counter, "", Unit::none, {{.value = value, .count = random()}}},
                     {"h", MetricType::histogram, "", Unit::none, {{.sum = value, .buckets = {{value}}}}}}});
  }
  const Snapshot large{.process = {"", INT64_MIN, INT64_MAX},
                       .elapsed_ns = 0x1p64,
                       .resets = UINT64_MAX - 1,
                       .phases = {phase_of("a", UINT64_MAX, (1ULL << 53U) - 1)}};
  expect_round_trip(large);
  EXPECT_EQ(snapshot_in(dump_of(large)).phases.at(0).self_ns, 0x1p53 - 1);
  EXPECT_EQ(snapshot_in(dump_of(large)).resets, UINT64_MAX - 1);
}

TEST(ReadDump, KeepsAllEightyTwoLevelsOfTheTreeAndOfARun) {
  set_limits({.depth = 80});
  {
    const Capture run("run", "input");
    std::deque<Phase> open;
    for (int level = 2; level <= 90; ++level) open.emplace_back(std::to_string(level));
    record_allocation(1);
    while (!open.empty()) open.pop_back();
  }
  const std::string dump = dump_of(snapshot());
  const Snapshot read = snapshot_in(dump);
  EXPECT_EQ(dump_of(read), dump);
  for (const PhaseStats* phase : {&read.phases.at(0), &read.slowest.at(0).runs.at(0).phases.at(0)}) {
    for (int level = 1; level < 82; ++level) phase = &phase->children.back();
    EXPECT_EQ(phase->name, "90");
    EXPECT_EQ(phase->memory->allocated_bytes, 1U);
  }
}

TEST(ReadDump, KeepsOddNamesAndTheOrderOfLabelsAndCounters) {
  std::mt19937 random(7);
  for (int round = 0; round < 200; ++round) {
    std::string bytes(random() % 12, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random() % (round % 2 == 0 ? 128 : 256));
    PhaseStats phase = phase_of(bytes, 1, 1);
    phase.counters = {{"z", 1}, {bytes, 2}, {"a", 3}, {bytes, 4}};
    phase.memory = MemoryStats{.peak_detail = bytes};
    const Series series{.labels = {{"z", bytes}, {bytes, "é😀"}, {"a", ""}}};
    expect_round_trip({.process = {bytes, 1, 2, bytes, bytes},
                       .clock = bytes,
                       .phases = {phase},
                       .metrics = {{bytes, MetricType::gauge, bytes, Unit::none, {series}}},
                       .threads = {{1, bytes, {{bytes}}}},
                       .slowest = {{bytes, {{.detail = bytes, .path = {bytes}}}}},
                       .problems = {{bytes, 1, bytes}}});
  }
}

void nest_captures(int depth) {
  const Capture run("level " + std::to_string(depth));
  if (depth > 0) nest_captures(depth - 1);
}

TEST(ReadDump, OpensTheDeepestTreeThatCanBeRecorded) {
  set_limits({.depth = 80});
  nest_captures(90);
  expect_round_trip(snapshot());
}

TEST(ReadDump, TakesADumpAsEditorsAndToolsSaveIt) {
  const std::string dump = dump_of(sample_snapshot());
  auto document = nlohmann::ordered_json::parse(dump);
  document["comment"] = {{"by", {1, nullptr}}};
  document["phases"][0]["added_ns"] = -0.5;
  document["phases"][0]["wait_ns"] = nullptr;
  document["elapsed_ns"] = 2e9;
  std::string windows = "\xEF\xBB\xBF";
  for (const char byte : document.dump(1, '\t', true) + "\n\n") windows += byte == '\n' ? "\r\n" : std::string(1, byte);
  EXPECT_EQ(dump_of(snapshot_in(windows)), dump);

  const auto sorted = nlohmann::json::parse(dump);
  EXPECT_EQ(nlohmann::json::parse(dump_of(snapshot_in(sorted.dump(2)))), sorted);
  // As jq 1.6 rounds the highest count.
  EXPECT_EQ(snapshot_in(replaced(dump, "\"calls\":3", "\"calls\":18446744073709552000")).phases.at(0).calls,
            UINT64_MAX);
}

TEST(ReadDump, StepsOverUnknownValuesOfAnyLengthAndWithBracketsInTheirText) {
  const std::string dump = dump_of(sample_snapshot());
  for (std::size_t length = 0; length < 150; ++length) {
    const std::string unknown = R"("new":[{"a":"\"]})" + std::string(length, '[') + R"("},[[]],{}],"phases":)";
    EXPECT_EQ(dump_of(snapshot_in(replaced(dump, R"("phases":)", unknown))), dump) << length;
  }
}

TEST(ReadDump, SaysThatADumpCutAtAnyByteIsTruncated) {
  const std::string dump = dump_of({.process = {"é\n"}, .phase_cost_ns = -1e-7, .threads = {{1, "", {{"", 1, true}}}}});
  for (std::size_t size = 1; size + 1 < dump.size(); ++size) {
    ASSERT_EQ(read_dump(dump.substr(0, size)).error,
              "The dump is truncated: it ends at line 1, column " + std::to_string(size + 1) + '.');
  }
}

TEST(ReadDump, NamesUtf16) {
  std::string little;
  for (const char byte : dump_of({})) little += {byte, '\0'};
  const std::string big = '\0' + little.substr(0, little.size() - 1);
  for (const std::string& text : {little, big, "\xFF\xFE" + little, "\xFE\xFF" + big}) {
    EXPECT_EQ(read_dump(text).error, "The dump is in UTF-16. Save it as UTF-8.");
  }
}

TEST(ReadDump, SaysWhatIsNotADump) {
  for (const char* text :
       {"", " \n", "<html>", "\x1f\x8b\x08", "[]", "3", "{}", R"({"format":1})", R"({"format":"x"})"}) {
    EXPECT_THAT(read_dump(text).error, ::testing::StartsWith("This is not a dump: ")) << text;
  }
  EXPECT_THAT(read_dump({}).error, HasSubstr("empty"));
}

TEST(ReadDump, NamesANewerVersionWhateverElseChanged) {
  EXPECT_THAT(read_dump(R"({"phases":7,"version":2,"format":"observatory"})").error, HasSubstr("newer version, 2,"));
}

TEST(ReadDump, NamesThePlaceOfAWrongValue) {
  EXPECT_EQ(error_after("\"calls\":20000", "\"calls\":\"20000\""),
            "In the dump, .phases[0].children[0].children[0].calls must be a whole number, not a string.");
  EXPECT_EQ(error_after("\"self_ns\":10000000,", ""), "In the dump, .phases[0] has no \"self_ns\".");
  EXPECT_EQ(error_after("\"clock\":\"tsc\",", ""), "The dump has no \"clock\".");
  EXPECT_EQ(error_after("\"code\":\"500\"", "\"co\\nde\":500"),
            "In the dump, .metrics[3].series[1].labels.co_de must be a string, not a number.");
  EXPECT_THAT(error_after("\"resets\":1", "\"resets\":-1"), HasSubstr(".resets must be a whole number from 0"));
  EXPECT_THAT(error_after("\"resets\":1", "\"resets\":1.5"), HasSubstr(".resets must be a whole number from 0"));
  EXPECT_THAT(error_after("\"pid\":41", "\"pid\":1e19"), HasSubstr(".process.pid must be a whole number that fits"));
  EXPECT_THAT(error_after("\"gauge\"", "\"summary\""), HasSubstr(".metrics[4].type must be one of \"counter\", "));
}

TEST(ReadDump, NamesTheLineOfASyntaxErrorAndQuotesNoInput) {
  EXPECT_THAT(read_dump("{\n\"a\": 1,\n  oops}").error, HasSubstr("not valid JSON at line 3, column 3: "));
  EXPECT_THAT(error_after("25.5", "1e999"), HasSubstr("a number is out of range"));
  EXPECT_THAT(read_dump(dump_of({}) + dump_of({})).error, HasSubstr("line 2, column 1: unexpected '{'"));
  const std::string latin1 = error_after("big.cc", std::string(5000, 'x') + "caf\xE9");
  EXPECT_THAT(latin1, HasSubstr("UTF-8"));
  EXPECT_LT(latin1.size(), 200U);
}

TEST(ReadDump, RefusesNestingPastItsLimit) {
  EXPECT_THAT(read_dump(std::string(1'000'000, '[')).error, HasSubstr("nested too deep"));
  Snapshot deep{.phases = {phase_of("a", 1, 1)}};
  const auto deepen = [&] {
    PhaseStats parent{.name = "a", .children = std::move(deep.phases)};
    deep.phases.clear();
    deep.phases.push_back(std::move(parent));
  };
  for (int depth = 1; depth < 255; ++depth) deepen();
  expect_round_trip(deep);
  deepen();
  EXPECT_THAT(read_dump(dump_of(deep)).error, HasSubstr("nested too deep"));
}

}  // namespace
}  // namespace observatory
