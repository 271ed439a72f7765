// Profiling on request, in a program that does not link the profiler.
#include "fixtures.h"

namespace {

bool is_splitting() {
  const observatory::Snapshot first = observatory::snapshot();
  return observatory::snapshot().cpu_profiled_ns > first.cpu_profiled_ns;
}

observatory::Snapshot profiled_window(const std::string& words, ServerOptions options = local()) {
  options.allow_anonymous = true;
  return observatory::read_dump(handle({.target = "/stats.json?seconds=0.001&profile=" + words}, options).body)
      .snapshot;
}

constexpr const char* long_request = "/stats.txt?seconds=300&profile=cpu";

TEST(ProfileRequest, HasItsSwitchesOnForAllOfItsWindowAndNoLonger) {
  const observatory::Snapshot window = profiled_window("cpu");
  EXPECT_GT(window.elapsed_ns, 0);
  EXPECT_EQ(window.cpu_profiled_ns, window.elapsed_ns);
  EXPECT_THAT(window.problems, testing::IsEmpty());
  EXPECT_FALSE(is_splitting());
}

TEST(ProfileRequest, WorksOnEveryStatsRoute) {
  const Server server = serve(local());
  for (const std::string route : {"json", "txt", "pprof", "trace"}) {
    const double before_ns = observatory::snapshot().cpu_profiled_ns;
    EXPECT_EQ(get(server.port(), "/stats." + route + "?seconds=0.001&profile=all").status, 200) << route;
    EXPECT_GE(observatory::snapshot().cpu_profiled_ns - before_ns, 0.9e6) << route;
  }
}

TEST(ProfileRequest, SaysWhatToLinkAndLeavesNoProblemInTheProgram) {
  for (const char* words : {"all", "cpu,functions"}) {
    const observatory::Snapshot window = profiled_window(words);
    EXPECT_EQ(window.cpu_profiled_ns, window.elapsed_ns);
    EXPECT_EQ(window.functions_profiled_ns, 0);
    ASSERT_FALSE(window.problems.empty());
    EXPECT_THAT(window.problems[0].message, HasSubstr("Link observatory::profiler"));
  }
  EXPECT_THAT(observatory::snapshot().problems, testing::IsEmpty());
}

TEST(ProfileRequest, SaysWhyASwitchIsDeclined) {
  observatory::set_clock(observatory::Clock::sampled);
  const observatory::Snapshot window = profiled_window("cpu");
  EXPECT_EQ(window.cpu_profiled_ns, 0);
  ASSERT_EQ(window.problems.size(), 1U);
  EXPECT_THAT(window.problems[0].message, HasSubstr("sampled clock"));
}

TEST(ProfileRequest, NeitherUndoesNorIsUndoneByWhatTheProgramSets) {
  observatory::set_profiling({.cpu = true});
  profiled_window("cpu");
  EXPECT_TRUE(is_splitting());
  const observatory::Snapshot window = profiled_window("cpu", with_hook([] { observatory::set_profiling({}); }));
  EXPECT_EQ(window.cpu_profiled_ns, window.elapsed_ns);
  EXPECT_FALSE(is_splitting());
  profiled_window("cpu", with_hook([] { observatory::set_profiling({.cpu = true}); }));
  EXPECT_TRUE(is_splitting());
}

TEST(ProfileRequest, StaysOnUntilTheLastClientHasHungUpOrTheServerStops) {
  Server server = serve(local());
  std::optional<Client> client(server.port());
  client->send(request_for(long_request));
  ASSERT_TRUE(eventually(is_splitting));
  EXPECT_EQ(get(server.port(), "/stats.txt?seconds=0.001&profile=cpu").status, 200);
  EXPECT_TRUE(is_splitting());
  client.reset();
  ASSERT_TRUE(eventually([] { return !is_splitting(); }));

  client.emplace(server.port()).send(request_for(long_request));
  ASSERT_TRUE(eventually(is_splitting));
  server.stop();
  EXPECT_TRUE(eventually([] { return !is_splitting(); }));
}

TEST(ProfileRequest, GoesOffWhenItsWindowEndsInAnError) {
  const Server server = serve(local());
  EXPECT_EQ(get(server.port(), "/stats.txt?seconds=300&profile=cpu&thread=0").status, 404);
  EXPECT_FALSE(is_splitting());
}

TEST(ProfileRequest, IsRefusedWithTheCause) {
  const auto refusal = [](const std::string& query, const ServerOptions& options) {
    const observatory::Response response = handle({.target = "/stats.json?" + query}, options);
    return std::to_string(response.status) + ' ' + response.body;
  };
  EXPECT_THAT(refusal("profile=cpu", local()), testing::ContainsRegex("^400 .*needs \"seconds\""));
  EXPECT_THAT(refusal("seconds=1&profile=cpu,disk", local()), testing::ContainsRegex("^400 .*cpu, functions, .*disk"));
  EXPECT_THAT(refusal("seconds=1&profile=", local()), testing::StartsWith("400 "));
  // Such a request does not say who asks.
  EXPECT_THAT(refusal("seconds=1&profile=cpu", local()), testing::ContainsRegex("^403 .*OBSERVATORY_TOKEN"));
  ServerOptions closed = local();
  closed.allow_anonymous = true;
  closed.allow_profiling = false;
  EXPECT_THAT(refusal("seconds=1&profile=cpu", closed), testing::ContainsRegex("^403 .*allow_profiling"));
  EXPECT_EQ(get(serve(closed).port(), long_request).status, 403);
  EXPECT_EQ(observatory::snapshot().cpu_profiled_ns, 0);
}

}  // namespace
