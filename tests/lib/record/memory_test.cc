#include <memory_resource>

#include "readings.h"

namespace observatory {
namespace {

TEST(Memory, PeaksFollowTheRule) {
  // With a live, allocate b, free everything, allocate c: b+c, max(b, c-a), max(a+b, c).
  const auto run = [](std::string_view name, std::size_t a, std::size_t b, std::size_t c) {
    record_allocation(a);
    Phase phase(name);
    record_allocation(b);
    record_free(a + b);
    record_allocation(c);
    std::string while_open = memory(row({name}));
    phase.end();
    record_free(c);
    EXPECT_EQ(memory(row({name})), while_open);
    return while_open;
  };
  EXPECT_EQ(run("first is higher", 100, 50, 120), "170/50/150");
  EXPECT_EQ(run("second is higher", 100, 50, 400), "450/300/400");
}

TEST(Memory, IncludesChildrenAndNamesTheRunWithTheHighestPeak) {
  for (const auto& [file, bytes] : {std::pair("small.h", 10U), {"large.h", 500U}, {"medium.h", 90U}}) {
    const Phase compile("compile");
    compile.set_detail(file);
    Zone zone;
    EXPECT_NE(zone.allocate(1), nullptr);
    OBS_PHASE("parse");
    EXPECT_NE(zone.allocate(bytes), nullptr);
  }
  EXPECT_EQ(memory(row({"compile"})), "603/501/501 large.h");
  EXPECT_EQ(memory(row({"compile", "parse"})), "600/500/501 large.h");
}

TEST(Memory, CallsOfUsualLengthRaiseEveryKindOfPeak) {
  testing::ManualClock clock;
  const auto run = [&](std::size_t taken, std::size_t freed) {
    OBS_PHASE("outer");
    OBS_PHASE("inner");
    record_allocation(taken);
    clock.advance(10ns);
    record_free(freed);
  };
  for (int i = 0; i < 5; ++i) run(100, 90);
  EXPECT_EQ(memory(row({"outer"})), "500/100/140");
  run(101, 101);
  EXPECT_EQ(memory(row({"outer", "inner"})), "601/101/151");
  reset();
  for (const std::size_t bytes : {20, 20, 30, 20}) run(bytes, bytes - 1);
  EXPECT_EQ(memory(row({"outer"})), "90/30/82");
  EXPECT_EQ(memory(row({"outer", "inner"})), "90/30/82");
}

TEST(Memory, RunningPhasesShowThePeaksOfThoseInsideThem) {
  const Phase outer("outer");
  outer.set_detail("main.cc");
  OBS_PHASE("inner");
  record_allocation(70);
  record_free(70);
  EXPECT_EQ(memory(row({"outer"})), "70/70/70 main.cc");
  EXPECT_EQ(memory(row({"outer", "inner"})), "70/70/70 main.cc");
}

TEST(Memory, FreeingOnAnotherThreadMakesNothingNegative) {
  {
    OBS_PHASE("producer");
    record_allocation(1000);
  }
  std::thread([] {
    OBS_PHASE("consumer");
    record_free(1000);
    record_allocation(10);
  }).join();
  EXPECT_EQ(memory(row({"producer"})), "1000/1000/1000");
  EXPECT_EQ(memory(row({"consumer"})), "10/10/10");
}

constexpr std::size_t mebibyte = 1 << 20;

void produce_for_another_thread() {
  record_allocation(mebibyte);
  std::thread([] { record_free(mebibyte); }).join();
}

TEST(Memory, PeaksThatAnotherThreadsFreesMakeWrongAreAbsentWithTheReason) {
  {
    OBS_PHASE("loop");
    for (int i = 0; i < 100; ++i) {
      OBS_PHASE("produce");
      produce_for_another_thread();
    }
    EXPECT_EQ(memory(row({"loop"})), "104857600/-/-");
  }
  EXPECT_EQ(memory(row({"loop"})), "104857600/-/-");
  EXPECT_EQ(memory(row({"loop", "produce"})), "104857600/1048576/-");
  EXPECT_TRUE(row({"loop", "produce"}).memory->freed_elsewhere);
}

TEST(Memory, AFewBytesFreedByAnotherThreadCostNoPeak) {
  record_allocation(32);
  std::thread([] { record_free(32); }).join();
  OBS_PHASE("work");
  record_allocation(1000);
  EXPECT_EQ(memory(row({"work"})), "1000/1000/1032");
  EXPECT_FALSE(row({"work"}).memory->freed_elsewhere);
}

TEST(Memory, ReportIsNotCharged) {
  {
    OBS_PHASE("reporting");
    Zone zone;
    EXPECT_THAT(std::string(report(snapshot(), zone)), HasSubstr("reporting"));
  }
  EXPECT_EQ(memory(row({"reporting"})), "-");
}

}  // namespace
}  // namespace observatory
