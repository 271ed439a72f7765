// What a `?seconds` request keeps while it waits.
#include <malloc.h>

#include "fixtures.h"

namespace {

std::size_t heap_in_use() {
  const struct mallinfo2 info = ::mallinfo2();
  return info.uordblks + info.hblkhd;
}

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

TEST(Window, HoldsAFewBytesForEachSeriesThatItWillShow) {
  constexpr std::size_t series = 4000;
  constexpr std::size_t paths = 500;
  constexpr std::size_t requests = 4;
  std::vector<double> bounds(20);
  std::iota(bounds.begin(), bounds.end(), 0);
  const observatory::Family<observatory::Histogram> sizes("sizes", "", {"kind"}, bounds);
  for (std::size_t i = 0; i < series; ++i) sizes.with({i}).observe(3);
  for (std::size_t i = 0; i < paths; ++i) const observatory::Phase phase(std::to_string(i));
  ManualDeadlines time;
  const std::map<std::string, std::size_t> bytes_for_a_series{
      {"/stats.json?", 20}, {"/stats.json?filter=other&", 0}, {"/stats.txt?format=folded&", 0}, {"/stats.pprof?", 0}};
  for (const auto& [route, allowed] : bytes_for_a_series) {
    const Server server = serve(local());
    const auto await_reports = [&] {
      time.advance(server.port(), 0s);
      ASSERT_EQ(get(server.port(), "/stats.txt?filter=other").status, 200);
    };
    await_reports();
    const std::size_t before = heap_in_use();
    std::list<Client> waiting;
    for (std::size_t i = 0; i < requests; ++i)
      waiting.emplace_back(server.port()).send(request_for(route + "seconds=9"));
    await_reports();
    EXPECT_LT(heap_in_use(), before + requests * (series * allowed + paths * 80 + 16'000)) << route;
  }
}

}  // namespace
