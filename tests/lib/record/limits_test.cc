#include <list>

#include "readings.h"

namespace observatory {
namespace {

class PastLimits : public Timed {
 protected:
  /// Opens each inside the one before, with a nanosecond of self time.
  void nest(std::vector<std::string> names) {
    if (names.empty()) return;
    const Phase phase(names.front());
    pass(1ns);
    names.erase(names.begin());
    nest(std::move(names));
  }
};

TEST_F(PastLimits, DeepPhasesKeepCallsAndSelfTimeByName) {
  set_limits({.depth = 2});
  nest({"a", "b", "c", "d", "c"});
  EXPECT_THAT(rows(), ElementsAre("a calls=1 total=5 self=1", "a/b calls=1 total=4 self=1",
                                  "a/b/(overflow) calls=0 total=3 self=0", "a/b/(overflow)/c calls=2 total=2 self=2",
                                  "a/b/(overflow)/d calls=1 total=1 self=1"));
  EXPECT_TRUE(row({"a", "b", "(overflow)"}).overflow);
  EXPECT_FALSE(row({"a"}).overflow);
  EXPECT_THAT(problems(), ElementsAre("depth_limit x1"));
}

TEST_F(PastLimits, DefaultDepthIs64) {
  std::vector<std::string> names;
  for (int i = 1; i <= 65; ++i) names.push_back(std::to_string(i));
  nest(names);
  EXPECT_EQ(row({"1"}).total_ns, 65U);
  EXPECT_THAT(rows().back(), ::testing::EndsWith("/63/64/(overflow)/65 calls=1 total=1 self=1"));
}

TEST_F(PastLimits, NameRepeatsFourTimesInAPath) {
  nest({"a", "b", "a", "b", "a", "b", "a", "b", "a", "b", "a"});
  EXPECT_EQ(row({"a", "b", "a", "b", "a", "b", "a", "b"}).total_ns, 4U);
  EXPECT_EQ(row({"a", "b", "a", "b", "a", "b", "a", "b", "(overflow)", "a"}).calls, 2U);
  EXPECT_EQ(row({"a", "b", "a", "b", "a", "b", "a", "b", "(overflow)", "b"}).self_ns, 1U);
  EXPECT_THAT(problems(), ElementsAre("repeat_limit x1"));
}

TEST_F(PastLimits, ATenthOfThePathsIsKeptForShallowOnes) {
  set_limits({.paths = 100});
  for (int i = 0; i < 200; ++i) nest({"a", "b", "c", std::to_string(i)});
  EXPECT_EQ(row({"a", "b", "c"}).children.size(), 90U + 1);
  EXPECT_EQ(row({"a", "b", "c", "(overflow)"}).children.size(), 110U);
  for (int i = 0; i < 8; ++i) call("late " + std::to_string(i), 1ns);
  EXPECT_EQ(row({"late 6"}).calls, 1U);
  EXPECT_EQ(row({"(overflow)", "late 7"}).calls, 1U);
}

TEST_F(PastLimits, NamesShareOneEntry) {
  set_limits({.names = 2});
  for (const char* name : {"a", "b", "c", "d"}) {
    call(name, 1ns);
    Counter(name).add(10);
  }
  EXPECT_THAT(rows(),
              ElementsAre("a calls=1 total=1 self=1", "b calls=1 total=1 self=1", "(overflow) calls=2 total=2 self=2"));
  EXPECT_THAT(series("(overflow)"), ElementsAre("=20"));
  EXPECT_THAT(problems(), ElementsAre("name_limit x2", "name_limit x2"));
}

TEST_F(PastLimits, SeriesShareOneEntryUntilOneIsRemoved) {
  set_limits({.series = 2});
  const Family<Counter> hits("hits", "", {"page", "code"});
  for (int i = 0; i < 5; ++i) hits.with({i, 200}).add();
  EXPECT_THAT(series("hits"), ElementsAre("0,200=1", "1,200=1", "(overflow),(overflow)=3"));
  EXPECT_THAT(problems(), ElementsAre("series_limit x3"));
  hits.remove({0, 200});
  hits.with({9, 200}).add();
  EXPECT_THAT(series("hits"), ElementsAre("1,200=1", "(overflow),(overflow)=3", "9,200=1"));
}

TEST_F(PastLimits, TextIsRepairedBeforeLookUp) {
  const Family<Counter> family("family", "", {"label"});
  for (const std::string& name : {std::string("a\xff"), std::string("a\xfe"), std::string("a\0", 2)}) {
    call(name, 1ns);
    family.with({name}).add();
  }
  call("", 1ns);
  EXPECT_THAT(rows(), ElementsAre("a\xef\xbf\xbd calls=3 total=3 self=3", "(unnamed) calls=1 total=1 self=1"));
  EXPECT_THAT(series("family"), ElementsAre("a\xef\xbf\xbd=3"));
}

TEST_F(PastLimits, LongNamesAndLabelValuesStayApartAndKeepBothEnds) {
  const Family<Counter> family("family", "", {"label"});
  std::string accents;
  for (int i = 0; i < 200; ++i) accents += "\xc3\xa9";
  const std::string longest_whole(256, 'x');
  const auto around = [&](const char* middle) { return "<" + accents + middle + accents + ">"; };
  for (int round = 0; round < 2; ++round) {
    for (const std::string& name : {around("1"), around("2"), longest_whole}) {
      call(name, 1ns);
      family.with({name}).add();
      Counter(name).add();
    }
  }
  const Snapshot now = snapshot();
  ASSERT_EQ(now.phases.size(), 3U);
  EXPECT_THAT(now.phases[0].name,
              ::testing::StartsWith("<" + accents.substr(0, 158) + "..." + accents.substr(0, 78) + "> #"));
  EXPECT_LE(now.phases[0].name.size(), 256U);
  EXPECT_EQ(now.phases[2].name, longest_whole);
  for (std::size_t i = 0; i < 3; ++i) {
    EXPECT_EQ(now.phases[i].calls, 2U);
    EXPECT_EQ(series("family", now).at(i), now.phases[i].name + "=2");
    EXPECT_THAT(series(now.phases[i].name, now), ElementsAre("=2"));
  }
}

TEST_F(PastLimits, CharLabelIsItsLetterAndAByteItsNumber) {
  Family<Counter>("family", "", {"char", "byte"}).with({'A', std::uint8_t{65}}).add();
  EXPECT_THAT(series("family"), ElementsAre("A,65=1"));
}

TEST_F(PastLimits, PhasesThatNeverEndAreCountedInBoundedMemory) {
  constexpr std::uint64_t calls = 300'000;
  std::list<Phase> open;
  for (std::uint64_t i = 0; i < calls; ++i) open.emplace_front("leaked");
  const PhaseStats leaked = row({"leaked"});
  EXPECT_EQ(leaked.calls + leaked.open, calls);
  EXPECT_EQ(leaked.open, (1U << 18U) - 1);
  EXPECT_EQ(snapshot().problems.at(0).kind, "stack_limit");
}

}  // namespace
}  // namespace observatory
