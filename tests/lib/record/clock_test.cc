// Real clocks. Each bound is one that another clock read in the same run proves, so load cannot break it.
#include <pthread.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <future>

#include "readings.h"

namespace observatory {
namespace {

double read_ns(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return 1e9 * static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec);
}

void spin(clockid_t clock, double ns) {
  for (const double end = read_ns(clock) + ns; read_ns(clock) < end;) {
    OBS_PHASE("spin");
  }
}

/// Times a phase, and checks it against `clock` read just inside and just outside it.
void expect_agreement(std::string_view name, clockid_t clock) {
  const double outer_start = read_ns(clock);
  Phase phase(name);
  const double inner_start = read_ns(clock);
  spin(clock, 100e6);
  const double inner = read_ns(clock) - inner_start;
  phase.end();
  const double outer = read_ns(clock) - outer_start;
  const PhaseStats stats = row({name});
  EXPECT_GE(stats.total_ns, inner * 0.999) << name;
  EXPECT_LE(stats.total_ns, outer * 1.001) << name;
  EXPECT_EQ(stats.duration->sum_ns, stats.total_ns) << name;
}

TEST(Clocks, DefaultStaysWithinATenthOfAPercentOfSteadyClock) {
  expect_agreement("while calibrating", CLOCK_MONOTONIC);
  expect_agreement("afterwards", CLOCK_MONOTONIC);
  EXPECT_THAT(snapshot().clock, ::testing::AnyOf("tsc", "steady"));
  EXPECT_GT(snapshot().phase_cost_ns, 0);
  EXPECT_EQ(snapshot().phases.size(), 2U);
}

TEST(Clocks, ManualDrivesThePathThatTheChosenClockWouldTake) {
  const auto takes_fast_path = [] { return OBS_DETAIL_GET(obs_detail_own_thread()->flags) == 0; };
  testing::ManualClock clock;
  OBS_PHASE("outer");
  clock.advance(5ns);
  EXPECT_TRUE(takes_fast_path());
  set_clock(Clock::steady);
  clock.advance(2ns);
  EXPECT_FALSE(takes_fast_path());
  EXPECT_THAT(rows(), ElementsAre("outer calls=0 open=1 total=7 self=7"));
}

TEST(Clocks, SteadyCanBeChosen) {
  set_clock(Clock::steady);
  expect_agreement("steady", CLOCK_MONOTONIC);
  EXPECT_EQ(snapshot().clock, "steady");
}

TEST(Clocks, CpuIsEachThreadsOwnTime) {
  set_clock(Clock::cpu);
  expect_agreement("cpu", CLOCK_THREAD_CPUTIME_ID);
  EXPECT_EQ(snapshot().clock, "cpu");
}

TEST(Clocks, CpuSeesRunningPhasesOfOtherThreadsAndLeavesOutBlockedTime) {
  set_clock(Clock::cpu);
  std::promise<void> spun;
  std::promise<void> release;
  std::thread other([&] {
    OBS_PHASE("other");
    for (const double end = read_ns(CLOCK_THREAD_CPUTIME_ID) + 20e6; read_ns(CLOCK_THREAD_CPUTIME_ID) < end;) {
    }
    spun.set_value();
    release.get_future().wait();
  });
  spun.get_future().wait();
  set_budget("other", 90ms);
  spin(CLOCK_MONOTONIC, 100e6);
  EXPECT_TRUE(snapshot().threads.at(0).stack.at(0).stalled);
  EXPECT_GE(snapshot().threads.at(0).stack.at(0).open_ns, 119e6);
  const std::uint64_t self_ns = row({"other"}).self_ns;
  clockid_t theirs{};
  pthread_getcpuclockid(other.native_handle(), &theirs);
  EXPECT_GE(self_ns, 20e6);
  EXPECT_LE(self_ns, read_ns(theirs));
  release.set_value();
  other.join();
}

int samplers() {
  int count = 0;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string name;
    std::ifstream(task.path() / "comm") >> name;
    count += name == "obs-sampler" ? 1 : 0;
  }
  return count;
}

TEST(Clocks, SampledCountsCallsExactlyAndChargesTheCurrentPath) {
  set_clock(Clock::sampled);
  set_budget("long", 1ms);
  for (int i = 0; i < 1000; ++i) {
    OBS_PHASE("short");
  }
  OBS_PHASE("outer");
  Phase inner("long");
  while (row({"outer", "long"}).self_ns < 20'000'000 || !snapshot().threads.at(0).stack.at(1).stalled) sched_yield();
  inner.end();
  const Snapshot now = snapshot();
  EXPECT_EQ(now.clock, "sampled");
  EXPECT_EQ(row({"short"}, now).calls, 1000U);
  EXPECT_EQ(row({"outer", "long"}, now).calls, 1U);
  EXPECT_FALSE(row({"outer", "long"}, now).duration);
  EXPECT_LE(row({"outer"}, now).total_ns, now.elapsed_ns);
  EXPECT_EQ(samplers(), 1);
  set_clock(Clock::tsc);
  while (samplers() != 0) sched_yield();
}

void sampled_walk(int depth) {
  OBS_PHASE("walk");
  { OBS_PHASE("leaf"); }
  if (depth > 1) sampled_walk(depth - 1);
}

TEST(Clocks, SampledKeepsOneSiteApartUnderDifferentParents) {
  set_clock(Clock::sampled);
  for (int i = 0; i < 10; ++i) {
    sampled_walk(100);
    OBS_PHASE("other");
    sampled_walk(2);
  }
  const Snapshot now = snapshot();
  EXPECT_EQ(row({"walk"}, now).calls, 1000U);
  EXPECT_EQ(row({"walk", "leaf"}, now).calls, 1000U);
  EXPECT_EQ(row({"other", "walk"}, now).calls, 20U);
  EXPECT_EQ(row({"other", "walk", "leaf"}, now).calls, 20U);
  EXPECT_THAT(now.threads.at(0).stack, IsEmpty());
}

TEST(Clocks, ChangingWithPhasesOpenLosesNoCallAndNoTotalFalls) {
  std::uint64_t total_ns = 0;
  std::uint64_t calls = 0;
  OBS_PHASE("outer");
  for (const Clock from : {Clock::tsc, Clock::steady, Clock::cpu, Clock::sampled}) {
    for (const Clock to : {Clock::tsc, Clock::steady, Clock::cpu, Clock::sampled}) {
      set_clock(from);
      Phase phase("across");
      spin(CLOCK_MONOTONIC, 2e6);
      set_clock(to);
      spin(CLOCK_MONOTONIC, 2e6);
      phase.end();
      const Snapshot now = snapshot();
      EXPECT_EQ(row({"outer", "across"}, now).calls, ++calls);
      EXPECT_GE(row({"outer"}, now).total_ns, total_ns);
      total_ns = row({"outer"}, now).total_ns;
      EXPECT_LT(total_ns, 10 * now.elapsed_ns);
    }
  }
  EXPECT_THAT(problems(), IsEmpty());
}

}  // namespace
}  // namespace observatory
