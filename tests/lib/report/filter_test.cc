#include <gmock/gmock.h>

#include <memory>

#include "sample.h"

namespace observatory {
namespace {

bool filter_keeps(const std::string& name, std::string_view filter) {
  return !filtered(Snapshot{.phases = {phase_of(name, 1, 1)}}, filter).phases.empty();
}

TEST(Filter, TextMatchesAnywhereAndAGlobMatchesWhole) {
  for (const char* filter : {"", "ars", "parse", "*", "**", "p*", "*e", "p*r*e", "*parse*"}) {
    EXPECT_TRUE(filter_keeps("parse", filter)) << filter;
  }
  for (const char* filter : {"Parse", "a*", "*s", "p.rse", "p?rse", "pars*se", "p*s*r*", "parse*e", "[p]arse"}) {
    EXPECT_FALSE(filter_keeps("parse", filter)) << filter;
  }
}

TEST(Filter, ManyStarsDoNotBacktrack) {
  std::string filter;
  for (int i = 0; i < 100; ++i) filter += "*a";
  EXPECT_FALSE(filter_keeps(std::string(256, 'a'), filter + "*b"));
}

TEST(Filter, MatchKeepsItsAncestorsAndDescendantsWithTheirNumbers) {
  Snapshot expected = sample_snapshot();
  expected.phases.resize(1);
  expected.phases[0].children.resize(1);
  expected.metrics.clear();
  expected.slowest.clear();
  const std::string json = text_of(expected, {Format::json});
  EXPECT_EQ(text_of(filtered(sample_snapshot(), "parse"), {Format::json}), json);
  EXPECT_EQ(text_of(sample_snapshot(), {Format::json, "parse"}), json);
}

TEST(Filter, AncestorKeepsWhatTheDumpDoesNotShow) {
  Snapshot whole{.phases = {phase_of("outer", 1, 1, {phase_of("inner", 1, 1)})}};
  whole.phases[0].id = 7;
  EXPECT_EQ(filtered(whole, "inner").phases.at(0).id, 7U);
}

TEST(Filter, AppliesToMetricsAndToTheViewSinceTheStart) {
  Snapshot whole = sample_snapshot();
  whole.since_start = std::make_shared<const Snapshot>(sample_snapshot());
  const Snapshot kept = filtered(whole, "t*");
  ASSERT_EQ(kept.metrics.size(), 2U);
  EXPECT_EQ(kept.metrics[0].name, "tokens");
  EXPECT_EQ(kept.metrics[1].name, "timeout");
  ASSERT_NE(kept.since_start, nullptr);
  EXPECT_EQ(kept.since_start->metrics.size(), 2U);
}

TEST(Filter, LeavesSharesAsTheyWere) {
  const Snapshot snapshot{.phases = {phase_of("kept", 1, 250), phase_of("dropped", 1, 750)}};
  const std::string text = text_of(snapshot, {.filter = "kept"});
  EXPECT_THAT(text, ::testing::HasSubstr("kept   250 ns  25.0%"));
  EXPECT_EQ(text.find("dropped"), std::string::npos);
}

}  // namespace
}  // namespace observatory
