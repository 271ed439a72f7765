// What a `?seconds` request subtracts.
#include "fixtures.h"

namespace {

TEST(Window, EqualsTheDifferenceOfTwoSnapshots) {
  observatory::testing::ManualClock clock;
  const ManualDeadlines time;
  const observatory::Family<observatory::Histogram> sizes("sizes", "", {"kind"}, {1, 2, 3});
  int round = 0;
  const auto record = [&] {
    ++round;
    std::thread([] {
      OBS_PHASE("sums past 64 bits");
      OBS_PHASE_COUNT("huge", std::uint64_t{3} << 62U);
    }).join();
    OBS_PHASE("outer");
    for (int i = 0; i < 3; ++i) {
      const observatory::Phase phase("inner " + std::to_string(round + i));
      OBS_PHASE_COUNT("items", 1'000'000'007);
      observatory::record_allocation(100 / round);
      observatory::record_free(100 / round);
      sizes.with({round + i}).observe(0.3 + i);
      clock.advance(std::chrono::milliseconds(9 - round - i));
    }
  };
  for (const std::string filter : {"", "inner 5", "size"}) {
    record();
    const observatory::Snapshot earlier = observatory::snapshot();
    const ServerOptions options = with_hook([&, opening = true]() mutable {
      if (std::exchange(opening, false)) record();
    });
    const std::string body = handle({.target = "/stats.json?seconds=1&filter=" + filter}, options).body;
    const observatory::Snapshot window = observatory::snapshot() - earlier;
    observatory::Zone zone;
    const std::string expected(report(window, zone, {observatory::Format::json, filter}));
    const auto recorded = [](const std::string& dump) {
      const std::size_t from = dump.find("\"phases\"");
      return dump.substr(from, dump.find("\"threads\"") - from);
    };
    EXPECT_THAT(recorded(body), HasSubstr("\"metrics\""));
    EXPECT_EQ(recorded(body), recorded(expected));
  }
}

TEST(Window, SubtractsACallbackCounterAndLeavesOutOneThatItDidNotReadAtItsStart) {
  const ManualDeadlines time;
  double total = 1000;
  const observatory::CallbackCounter known("known", "", [&] { return total += 7; });
  std::optional<observatory::CallbackCounter> late;
  const ServerOptions options = with_hook([&] {
    if (late) return;
    late.emplace("late", "", [] { return 5000; });
    OBS_COUNT("recorded", 3);
  });
  const std::string body = handle({.target = "/stats.json?seconds=1"}, options).body;
  EXPECT_THAT(body,
              testing::AllOf(HasSubstr(R"("value":7})"), HasSubstr(R"("value":3})"), Not(HasSubstr(R"("late")"))));
}

}  // namespace
