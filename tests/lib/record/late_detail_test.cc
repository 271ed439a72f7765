// A Capture's detail that is given, or computed, after it has begun.
#include <stdexcept>

#include "readings.h"

namespace observatory {
namespace {

using LateDetails = Timed;

/// "detail duration" for each kept run of the first name.
std::vector<std::string> kept_details() {
  std::vector<std::string> lines;
  const Snapshot now = snapshot();
  for (const SlowRun& run : now.slowest.at(0).runs) lines.push_back(run.detail + ' ' + std::to_string(run.duration_ns));
  return lines;
}

TEST_F(LateDetails, TheLastOneGivenIsKept) {
  {
    Capture run("query", "first");
    run.describe([] { return "second"; });
    OBS_PHASE("inside");
    run.set_detail("third");
    pass(2ns);
  }
  {
    Capture run("query", "first");
    run.describe([] { return std::string_view("second"); });
    pass(1ns);
    EXPECT_THAT(rows(run.finish()), ElementsAre("query calls=1 total=1 self=1"));
    run.set_detail("after the end");
  }
  EXPECT_THAT(kept_details(), ElementsAre("third 2", "second 1"));
}

TEST_F(LateDetails, AreComputedOnlyForARunThatIsKeptAndOutsideItsTime) {
  int described = 0;
  const auto run_for = [&](int ns) {
    Capture run("query");
    run.describe([&] {
      call("describing", 1000ns);
      return "run" + std::to_string(++described);
    });
    pass(std::chrono::nanoseconds(ns));
  };
  for (int i = 0; i < 10; ++i) run_for(50);
  for (int i = 0; i < 100; ++i) run_for(40);
  EXPECT_EQ(described, 10);
  run_for(60);
  EXPECT_EQ(kept_details().at(0), "run11 60");
  EXPECT_EQ(row({"describing"}).calls, 11U);
}

TEST_F(LateDetails, BelongToTheirOwnRunWhenAnInnerOneEndsWithIt) {
  Capture outer("outer");
  outer.describe([] { return "of the outer"; });
  Capture inner("inner", "of the inner");
  inner.describe([] { return "never computed"; });
  outer.finish();
  inner.finish();
  const Snapshot now = snapshot();
  EXPECT_EQ(now.slowest.at(0).runs.at(0).detail, "of the inner");
  EXPECT_EQ(now.slowest.at(1).runs.at(0).detail, "of the outer");
}

TEST_F(LateDetails, OneThatThrowsLeavesTheEarlierTextAndErrno) {
  {
    Capture run("query", "earlier");
    run.describe([]() -> std::string {
      errno = EINVAL;
      throw std::runtime_error("failed");
    });
    errno = EAGAIN;
  }
  EXPECT_EQ(errno, EAGAIN);
  EXPECT_THAT(kept_details(), ElementsAre("earlier 0"));
  EXPECT_THAT(problems(), ElementsAre("callback_failed x1"));
}

}  // namespace
}  // namespace observatory
