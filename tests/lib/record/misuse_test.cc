#include <csetjmp>
#include <optional>

#include "readings.h"
#include "worker.h"

namespace observatory {
namespace {

using Misuse = Timed;

TEST_F(Misuse, EndingAPhaseClosesThoseInsideIt) {
  Phase outer("outer");
  Phase inner("inner");
  pass(10ns);
  outer.end();
  pass(100ns);
  {
    OBS_PHASE("next");
    inner.end();
    pass(1ns);
  }
  EXPECT_THAT(rows(), ElementsAre("outer calls=1 total=10 self=0", "outer/inner calls=1 total=10 self=10",
                                  "next calls=1 total=1 self=1"));
  EXPECT_THAT(problems(), ElementsAre("ended_out_of_order x1"));
  EXPECT_THAT(snapshot().problems.at(0).message, HasSubstr("\"outer\" ended with \"inner\""));
}

TEST_F(Misuse, BothThreadsGoOnAfterAPhaseEndsOnTheWrongOne) {
  Worker worker;
  std::optional<Phase> base;
  std::optional<Phase> moved;
  worker.run([&] {
    base.emplace("base");
    moved.emplace("moved");
  });
  {
    OBS_PHASE("here");
    pass(10ns);
    moved.reset();
    pass(20ns);
  }
  EXPECT_EQ(row({"base", "moved"}).self_ns, 10U);
  EXPECT_EQ(row({"base"}).self_ns, 20U);
  EXPECT_THAT(snapshot().threads.at(0).stack, ElementsAre(::testing::FieldsAre("base", 30, false, "")));
  worker.run([&] {
    call("later", 5ns);
    base.reset();
  });
  EXPECT_THAT(rows(), ElementsAre("base calls=1 total=35 self=20", "base/moved calls=1 total=10 self=10",
                                  "base/later calls=1 total=5 self=5", "here calls=1 total=30 self=30"));
  EXPECT_THAT(problems(), ElementsAre("ended_on_other_thread x1"));
  EXPECT_THAT(snapshot().problems.at(0).message, HasSubstr("\"moved\""));
}

TEST_F(Misuse, PhaseThatOutlivesItsThreadIsClosedAtTheExit) {
  std::optional<Phase> left;
  std::thread([&] {
    left.emplace("left");
    pass(10ns);
  }).join();
  pass(100ns);
  left.reset();
  EXPECT_THAT(rows(), ElementsAre("left calls=1 total=10 self=10"));
  EXPECT_THAT(problems(), ElementsAre("open_at_thread_exit x1"));
}

[[noreturn]] void jump_out(Timed& test, std::jmp_buf& target) {
  OBS_PHASE("skipped");
  OBS_PHASE("inner");
  test.pass(10ns);
  std::longjmp(target, 1);
}

TEST_F(Misuse, UnwindToRecoversAfterLongjmp) {
  OBS_PHASE("caller");
  std::jmp_buf target;
  const PhaseMark place = mark();
  if (setjmp(target) == 0) jump_out(*this, target);
  unwind_to(place);
  call("after", 1ns);
  EXPECT_THAT(rows(),
              ElementsAre("caller calls=0 open=1 total=11 self=0", "caller/skipped calls=1 total=10 self=0",
                          "caller/skipped/inner calls=1 total=10 self=10", "caller/after calls=1 total=1 self=1"));
  EXPECT_THAT(problems(), IsEmpty());
}

TEST_F(Misuse, MarkOfAnEndedPhaseClosesNothing) {
  Phase first("first");
  const PhaseMark stale = mark();
  first.end();
  OBS_PHASE("second");
  OBS_PHASE("third");
  unwind_to(stale);
  EXPECT_EQ(row({"second", "third"}).open, 1U);
  EXPECT_THAT(problems(), ElementsAre("stale_mark x1"));
}

TEST_F(Misuse, ClockThatStepsBackGivesNoNegativeOrHugeTime) {
  {
    OBS_PHASE("outer");
    pass(10ns);
    Phase inner("inner");
    pass(-1h);
    EXPECT_EQ(row({"outer"}).total_ns, 10U);
    EXPECT_EQ(snapshot().threads.at(0).stack.at(1).open_ns, 0U);
    inner.end();
    pass(5ns);
  }
  EXPECT_THAT(rows(), ElementsAre("outer calls=1 total=15 self=15", "outer/inner calls=1 total=0 self=0"));
  EXPECT_EQ(row({"outer"}).duration->max_ns, 15U);
  EXPECT_LT(snapshot().elapsed_ns, 600'000'000'000U);
  EXPECT_THAT(problems(), ElementsAre("clock_stepped_back x1"));
  const Snapshot earlier = snapshot();
  pass(7ns);
  EXPECT_EQ((snapshot() - earlier).elapsed_ns, 7U);
}

TEST_F(Misuse, OpenPhasesOfEveryThreadGoOnAfterTheClockIsReset) {
  Worker worker;
  std::optional<Phase> blocked;
  worker.run([&] { blocked.emplace("blocked"); });
  Task task("task");
  task.suspend();
  pass(10ns);
  pass(-24h);
  pass(20ns);
  EXPECT_THAT(rows(),
              ElementsAre("blocked calls=0 open=1 total=30 self=30", "task calls=0 open=1 total=0 self=0 wait=30"));
  pass(5ns);
  worker.run([&] { blocked.reset(); });
  task.end();
  EXPECT_THAT(rows(), ElementsAre("blocked calls=1 total=35 self=35", "task calls=1 total=0 self=0 wait=35"));
  EXPECT_THAT(problems(), ElementsAre("clock_stepped_back x1"));
}

TEST_F(Misuse, SuspendingOnAnotherThreadIsRefused) {
  Task task("task");
  std::thread([&] { task.suspend(); }).join();
  pass(10ns);
  task.end();
  EXPECT_THAT(rows(), ElementsAre("task calls=1 total=10 self=10"));
  EXPECT_THAT(problems(), ElementsAre("suspended_on_other_thread x1"));
}

TEST_F(Misuse, BadSettingsAreNamed) {
  set_limits({.depth = 81});
  set_budget("query", -1ns);
  const Snapshot now = snapshot();
  ASSERT_EQ(now.problems.size(), 2U);
  EXPECT_EQ(now.problems[0].message, "Limits::depth is not valid. Use 1 to 80.");
  EXPECT_THAT(now.problems[1].message, HasSubstr("\"query\""));
}

TEST_F(Misuse, ManyCulpritsOfOneKindAreAllCounted) {
  for (int i = 0; i < 100; ++i) Counter("counter " + std::to_string(i)).add(-1);
  ASSERT_EQ(problems().size(), 9U);
  EXPECT_EQ(problems().back(), "negative_add x92");
}

}  // namespace
}  // namespace observatory
