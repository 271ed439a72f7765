#include <array>
#include <filesystem>
#include <fstream>

#include "trace_readings.h"
#include "worker.h"

namespace observatory {
namespace {

class Incidents : public Traced {
 protected:
  Incidents() {
    set_limits({.trace_bytes = 1 << 20});
    set_budget("write", 1ms);
  }

  void flood(int count) {
    for (int i = 0; i < count; ++i) call("flood", 50us);
  }

  /// How often the thread that gathers has gone to sleep.
  static int naps() {
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
      std::ifstream status(task.path() / "status");
      std::string word;
      if (!(status >> word >> word) || word != "obs-incidents") continue;
      while (status >> word && word != "voluntary_ctxt_switches:") {
      }
      return status >> word ? std::stoi(word) : 0;
    }
    return 0;
  }
};

TEST_F(Incidents, KeepWhatAllThreadsDidFromShortlyBeforeThoughNobodyWasLooking) {
  Worker worker;
  worker.run([&] {
    set_thread_name("background");
    call("too early", 60us);
    pass(1s - 60us);
    call("before", 60us);
  });
  {
    const Phase write("write");
    write.set_detail("key 7");
    worker.run([&] { call("meanwhile", 900us); });
    pass(200us);
  }
  pass(1us);
  // Under half a ring, which loses nothing. A reader would gather the incident, so the test asks the kernel instead.
  flood(3000);
  for (const int before = naps(); naps() < before + 10;) std::this_thread::yield();
  flood(15'000);

  const Trace trace = take_trace();
  std::vector<std::string> lines = calls(trace);
  std::erase_if(lines, [](const std::string& line) { return line.starts_with("main: flood"); });
  EXPECT_THAT(lines, ElementsAre("background: before 1000000+60", "background: meanwhile 1000060+900",
                                 "main: write 1000060+1100 'key 7'"));
  EXPECT_GT(us(trace.coverage[0].since_ns), 1'001'160);
  ASSERT_EQ(trace.incidents.size(), 1U);
  const Incident& incident = trace.incidents[0];
  EXPECT_EQ(path_text(trace, incident.path), "write");
  EXPECT_EQ(incident.thread, this_thread_id());
  EXPECT_EQ(us(incident.start_ns), 1'000'060);
  EXPECT_EQ(incident.duration_ns, 1'100'000U);
  EXPECT_EQ(incident.budget_ns, 1'000'000U);
  EXPECT_EQ(incident.detail, "key 7");
  EXPECT_EQ(us(incident.since_ns), 900'060);
  EXPECT_EQ(incident.min_duration_ns, 50'000U);
}

TEST_F(Incidents, TheLatestEightAreKept) {
  for (int i = 0; i < 200; ++i) {
    call("write", 1ms);
    call("write", 2ms + i * 1us);
    if (i == 195) take_trace();
  }
  std::vector<std::uint64_t> durations_us;
  for (const Incident& incident : take_trace().incidents) durations_us.push_back(incident.duration_ns / 1000);
  EXPECT_THAT(durations_us, ElementsAre(2199, 2198, 2197, 2196, 2195, 2194, 2193, 2192));
}

TEST_F(Incidents, TheWorstOutlastLaterOnesAndTheRestAreCounted) {
  call("write", 5s);
  for (int i = 0; i < 5000; ++i) call("write", i % 1000 == 0 ? 100ms + i * 1us : 2ms);
  for (int i = 0; i < 20; ++i) {
    call("write", 1500us);
    take_trace();
  }
  const Trace trace = take_trace();
  std::vector<std::uint64_t> durations_us;
  for (const Incident& incident : trace.incidents) durations_us.push_back(incident.duration_ns / 1000);
  ASSERT_EQ(durations_us.size(), 16U);
  EXPECT_EQ(std::count(durations_us.begin(), durations_us.begin() + 8, 1500), 8);
  EXPECT_THAT(durations_us, ::testing::IsSupersetOf({104'000, 103'000, 102'000, 101'000, 100'000, 5'000'000}));
  EXPECT_EQ(trace.dropped_overruns, 5021U - 16);
}

TEST_F(Incidents, OverrunsThatOverlapAreOneWhicheverEndsFirst) {
  call("write", 1s);
  std::array<Worker, 12> workers;
  std::array<std::optional<Phase>, 12> writes;
  for (std::size_t i = 0; i < workers.size(); ++i) {
    workers[i].run([&] { writes[i].emplace("write").set_detail(std::to_string(i)); });
    pass(1ms);
  }
  pass(10ms);
  for (std::size_t i = workers.size(); i-- > 0;) {
    workers[i].run([&] { writes[i].reset(); });
    if (i % 5 == 0) take_trace();
  }
  const Trace trace = take_trace();
  ASSERT_EQ(trace.incidents.size(), 2U);
  EXPECT_EQ(trace.incidents[0].detail, "0");
  EXPECT_EQ(trace.incidents[0].duration_ns, 22'000'000U);
  EXPECT_EQ(trace.incidents[0].overruns, 12U);
  EXPECT_EQ(trace.incidents[1].overruns, 1U);
  EXPECT_EQ(trace.dropped_overruns, 0U);
}

TEST_F(Incidents, ABusyOneKeepsItsLongestCallsAndSaysFromWhichLength) {
  {
    OBS_PHASE("write");
    flood(2000);
    call("stall", 500us);
  }
  const std::uint64_t least_ns = take_trace().incidents.at(0).min_duration_ns;
  EXPECT_GT(least_ns, 50'000U);
  EXPECT_LT(least_ns, 500'000U);
  flood(20'000);
  EXPECT_THAT(calls(), Contains("main: write/stall 100000+500"));
}

TEST_F(Incidents, OneThatOutlastsARingSaysWhatItLacks) {
  {
    OBS_PHASE("write");
    flood(10'000);
  }
  EXPECT_EQ(take_trace().incidents.at(0).min_duration_ns, 1'000'000U);
}

TEST_F(Incidents, ACallTooShortForTheTraceIsThereToo) {
  set_budget("tiny", 1us);
  call("tiny", 2us);
  EXPECT_THAT(calls(), ElementsAre("main: tiny 0+2"));
}

TEST_F(Incidents, ACallThatWasOpenMeanwhileIsThereOnceWithItsEnd) {
  {
    OBS_PHASE("outer");
    call("write", 2ms);
    EXPECT_THAT(calls(), ElementsAre("main: outer 0+2000 open", "main: outer/write 0+2000"));
    pass(1ms);
    EXPECT_THAT(calls(), ElementsAre("main: outer 0+3000 open", "main: outer/write 0+2000"));
    pass(1ms);
  }
  EXPECT_THAT(calls(), ElementsAre("main: outer 0+4000", "main: outer/write 0+2000"));
}

}  // namespace
}  // namespace observatory
