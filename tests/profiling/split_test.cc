#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <latch>
#include <mutex>
#include <thread>
#include <utility>

#include "cpu_time.h"
#include "readings.h"

namespace {

std::atomic<bool> cpu_clock_is_coarse = false;
thread_local void (*after_next_cpu_clock)() = nullptr;

}  // namespace

// The library's calls come here, by the linker's --wrap.
extern "C" int __real_clock_gettime(clockid_t clock, timespec* time);
extern "C" int __wrap_clock_gettime(clockid_t clock, timespec* time) {
  const int result = __real_clock_gettime(clock, time);
  if (clock < 0 && cpu_clock_is_coarse) time->tv_nsec -= time->tv_nsec % 10'000'000;
  if (clock < 0 && after_next_cpu_clock != nullptr) std::exchange(after_next_cpu_clock, nullptr)();
  return result;
}

namespace observatory {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

double computing_ms(const PhaseStats& phase) { return in_ms(phase.computing_ns); }

void keep_to_one_core() {
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
}

void compute_then_sleep() {
  OBS_PHASE("outer");
  {
    OBS_PHASE("compute");
    compute_for(100ms);
  }
  OBS_PHASE("sleep");
  std::this_thread::sleep_for(100ms);
}

void expect_computing_and_sleep() {
  const Snapshot now = snapshot();
  EXPECT_NEAR(computing_ms(phase_at({"outer", "compute"}, now)), 100, 15);
  EXPECT_GT(in_ms(phase_at({"outer", "sleep"}, now).blocked_ns), 80);
  EXPECT_LT(computing_ms(phase_at({"outer", "sleep"}, now)), 15);
  EXPECT_GT(now.cpu_profiled_ns, 200'000'000U);
}

/// A thread that is blocked in the phase "wait" until finish().
class Waiter {
 public:
  Waiter() { inside_.wait(); }

  void finish() {
    released_.count_down();
    thread_.join();
  }

 private:
  std::latch inside_{1};
  std::latch released_{1};
  std::thread thread_{[this] {
    OBS_PHASE("wait");
    inside_.count_down();
    released_.wait();
  }};
};

TEST(SelfTimeSplit, IsOffByDefault) {
  compute_then_sleep();
  EXPECT_EQ(phase_at({"outer", "sleep"}).blocked_ns, 0U);
  EXPECT_EQ(snapshot().cpu_profiled_ns, 0U);
}

TEST(SelfTimeSplit, TellsComputingFromSleepingUnderBothWallClocksAndAfterAReset) {
  set_profiling({.cpu = true});
  for (const Clock clock : {Clock::tsc, Clock::steady}) {
    set_clock(clock);
    reset();
    compute_then_sleep();
    expect_computing_and_sleep();
    const Snapshot now = snapshot();
    EXPECT_EQ(now.cpu_profiled_ns, now.elapsed_ns);
  }
}

TEST(SelfTimeSplit, OutlivesItsThreadAndTheSwitch) {
  set_profiling({.cpu = true});
  std::thread(compute_then_sleep).join();
  set_profiling({});
  const Snapshot at_switch = snapshot();
  expect_computing_and_sleep();
  compute_then_sleep();
  const Snapshot since = snapshot() - at_switch;
  EXPECT_EQ(since.cpu_profiled_ns, 0U);
  EXPECT_EQ(phase_at({"outer", "sleep"}, since).blocked_ns, 0U);
}

TEST(SelfTimeSplit, CountsOfAWaitOnlyThePartWhileItWasOn) {
  Waiter waiter;
  // A switch reaches each thread at some moment during its call, which may be preempted.
  std::chrono::duration<double, std::milli> on_at_most{};
  for (int round = 0; round < 2; ++round) {
    const auto start = std::chrono::steady_clock::now();
    set_profiling({.cpu = true});
    std::this_thread::sleep_for(50ms);
    set_profiling({});
    on_at_most += std::chrono::steady_clock::now() - start;
    std::this_thread::sleep_for(100ms);
  }
  const PhaseStats running = phase_at({"wait"});
  waiter.finish();
  const Snapshot now = snapshot();
  for (const PhaseStats& wait : {running, phase_at({"wait"}, now)}) {
    EXPECT_GT(in_ms(wait.blocked_ns + wait.preempted_ns), 90);
    EXPECT_LT(in_ms(wait.blocked_ns + wait.preempted_ns), on_at_most.count() + 5);
  }
  EXPECT_LT(in_ms(now.cpu_profiled_ns), on_at_most.count() + 5);
}

TEST(SelfTimeSplit, TimeWhileItWasOffIsNoPartOfIt) {
  const auto sleep = [](std::chrono::milliseconds time) {
    OBS_PHASE("poll");
    std::this_thread::sleep_for(time);
  };
  Waiter waiter;
  sleep(200ms);
  set_profiling({.cpu = true});
  sleep(100ms);
  const Snapshot while_on = snapshot();
  set_profiling({});
  sleep(100ms);
  const Snapshot while_off = snapshot();
  waiter.finish();
  for (const Snapshot& now : {while_on, while_off, snapshot()}) {
    for (const PhaseStats& phase : now.phases) {
      EXPECT_LT(computing_ms(phase), 10) << phase.name;
      EXPECT_GT(in_ms(phase.blocked_ns), 80) << phase.name;
      EXPECT_GT(in_ms(phase.self_ns - phase.computing_ns - phase.blocked_ns - phase.preempted_ns), 190) << phase.name;
    }
  }
}

TEST(SelfTimeSplit, ARunningPhaseHasItsComputingAndAThreadHasItsOwn) {
  std::thread(compute_then_sleep).join();
  set_profiling({.cpu = true});
  std::thread(compute_then_sleep).join();
  OBS_PHASE("outer");
  OBS_PHASE("compute");
  compute_for(200ms);
  EXPECT_NEAR(computing_ms(phase_at({"outer", "compute"})), 300, 30);
  EXPECT_NEAR(computing_ms(phase_at({"outer", "compute"}, snapshot({.thread = gettid()}))), 200, 20);
}

/// Has one system call fail from now on, as a sandbox may.
void forbid_system_call(long number) {
  std::array<sock_filter, 4> program{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<std::uint32_t>(number), 0, 1),
                                      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
                                      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog filter{program.size(), program.data()};
  ASSERT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
  ASSERT_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), 0);
}

TEST(SelfTimeSplit, WithoutACountOfSleepsAWaitIsNotMeasured) {
  set_profiling({.cpu = true});
  forbid_system_call(SYS_getrusage);
  compute_then_sleep();
  const PhaseStats sleep = phase_at({"outer", "sleep"});
  EXPECT_EQ(sleep.blocked_ns + sleep.preempted_ns, 0);
  EXPECT_LT(computing_ms(sleep), 15);
  EXPECT_NEAR(computing_ms(phase_at({"outer", "compute"})), 100, 15);
}

TEST(SelfTimeSplit, IsDeclinedWhereTheCpuClockMovesInTicks) {
  cpu_clock_is_coarse = true;
  set_profiling({.cpu = true});
  compute_then_sleep();
  const PhaseStats compute = phase_at({"outer", "compute"});
  EXPECT_EQ(compute.computing_ns + compute.blocked_ns + compute.preempted_ns + snapshot().cpu_profiled_ns, 0);
  EXPECT_THAT(declined(), HasSubstr("too coarse"));
}

TEST(SelfTimeSplit, ComputingWhileItWasOffHidesNoLaterWait) {
  set_profiling({.cpu = true});
  {
    OBS_PHASE("long");
    set_profiling({});
    compute_for(100ms);
    set_profiling({.cpu = true});
    std::this_thread::sleep_for(100ms);
  }
  EXPECT_GT(in_ms(phase_at({"long"}).blocked_ns), 80);
}

TEST(SelfTimeSplit, ShowsAThreadAsBlockedWhileItIsAndNeverFalls) {
  std::mutex lock;
  lock.lock();
  std::latch inside(1);
  std::thread waiter([&] {
    OBS_PHASE("wait");
    inside.count_down();
    const std::lock_guard held(lock);
  });
  inside.wait();
  set_profiling({.cpu = true});
  const Snapshot at_switch = snapshot();
  PhaseStats last;
  const auto look = [&] {
    const PhaseStats now = phase_at({"wait"});
    EXPECT_GE(now.blocked_ns, last.blocked_ns);
    EXPECT_GE(now.preempted_ns, last.preempted_ns);
    EXPECT_LE(now.blocked_ns + now.preempted_ns, now.self_ns);
    last = now;
  };
  while (last.blocked_ns < 200'000'000) look();
  lock.unlock();
  waiter.join();
  look();
  const PhaseStats window = phase_at({"wait"}, snapshot() - at_switch);
  EXPECT_LT(computing_ms(window), 20);
}

TEST(SelfTimeSplit, AWaitForACoreIsPreemptedAlsoInAPhaseThatSleeps) {
  set_profiling({.cpu = true});
  keep_to_one_core();
  std::atomic<bool> done = false;
  std::thread rival([&] {
    while (!done) compute_for(1ms);
  });
  for (const auto& [name, sleep] : {std::pair{"busy", 0ms}, {"mostly busy", 1ms}}) {
    {
      const Phase phase(name);
      std::this_thread::sleep_for(sleep);
      compute_for(150ms);
    }
    const PhaseStats phase = phase_at({name});
    EXPECT_NEAR(computing_ms(phase), 150, 20) << name;
    EXPECT_GT(in_ms(phase.preempted_ns), 50) << name;
    EXPECT_LT(phase.blocked_ns, phase.preempted_ns / 2) << name;
  }
  done = true;
  rival.join();
}

TEST(SelfTimeSplit, WaitsForACoreWhileItWasOffAreNoPartOfALongCall) {
  keep_to_one_core();
  const auto expect_only_sleeps = [] {
    const PhaseStats phase = phase_at({"long"});
    EXPECT_GT(phase.blocked_ns, phase.preempted_ns);
    EXPECT_LT(in_ms(phase.blocked_ns + phase.preempted_ns), in_ms(snapshot().cpu_profiled_ns) + 5);
  };
  {
    OBS_PHASE("long");
    for (int round = 0; round < 2; ++round) {
      set_profiling({.cpu = true});
      std::this_thread::sleep_for(150ms);
      set_profiling({});
      expect_only_sleeps();
      const std::jthread rival([](const std::stop_token& stop) {
        while (!stop.stop_requested()) compute_for(1ms);
      });
      compute_for(200ms);
      expect_only_sleeps();
    }
  }
  expect_only_sleeps();
}

TEST(SelfTimeSplit, BriefWaitsStayWithTheirPhaseAndNotTheLongOneAfterThem) {
  set_profiling({.cpu = true});
  prctl(PR_SET_TIMERSLACK, 1);
  for (int round = 0; round < 1500; ++round) {
    for (int i = 0; i < 3; ++i) {
      OBS_PHASE("nap");
      std::this_thread::sleep_for(15us);
    }
    OBS_PHASE("compute");
    compute_for(80us);
  }
  const Snapshot now = snapshot();
  EXPECT_GT(computing_ms(phase_at({"compute"}, now)), 1500 * 0.080 * 0.8);
}

TEST(SelfTimeSplit, FollowsAPhaseThatStopsComputingAndSleeps) {
  set_profiling({.cpu = true});
  for (const auto& [name, length] : {std::pair{"short", 220us}, {"long", 4000us}}) {
    const std::chrono::nanoseconds start = thread_cpu_time();
    std::chrono::duration<double, std::milli> inside{};
    for (int call = 0; call < 900ms / length; ++call) {
      const Phase phase(name);
      const std::chrono::nanoseconds entered = thread_cpu_time();
      call < 300ms / length ? compute_for(length) : std::this_thread::sleep_for(length - 70us);
      inside += thread_cpu_time() - entered;
    }
    // What the loop and the library compute between the two is partly in the phase.
    const std::chrono::duration<double, std::milli> all = thread_cpu_time() - start;
    EXPECT_GT(computing_ms(phase_at({name})), inside.count() - 100) << name;
    EXPECT_LT(computing_ms(phase_at({name})), all.count() + 100) << name;
  }
}

TEST(SelfTimeSplit, AnEarlierSleepOfARunningCallStaysOutOfAWindow) {
  set_profiling({.cpu = true});
  {
    OBS_PHASE("both");
    std::this_thread::sleep_for(80ms);
    reset();
    compute_for(60ms);
  }
  EXPECT_LT(in_ms(phase_at({"both"}).blocked_ns), 15);
  EXPECT_NEAR(computing_ms(phase_at({"both"})), 60, 15);
}

/// The calling thread waits 60 ms for its core, just after its next read of a CPU clock.
void lose_the_core_at_the_next_read() {
  after_next_cpu_clock = [] {
    std::atomic<bool> done = false;
    const std::jthread rival([&] {
      compute_for(60ms);
      done = true;
    });
    while (!done) sched_yield();
  };
}

TEST(SelfTimeSplit, ASleepStaysBlockedIfTheThreadLosesItsCoreAsItIsRead) {
  keep_to_one_core();
  set_profiling({.cpu = true});
  {
    OBS_PHASE("running");
    std::this_thread::sleep_for(80ms);
    lose_the_core_at_the_next_read();
    EXPECT_GT(in_ms(phase_at({"running"}).blocked_ns), 70);
    EXPECT_EQ(after_next_cpu_clock, nullptr);
  }
  {
    OBS_PHASE("ending");
    std::this_thread::sleep_for(80ms);
    lose_the_core_at_the_next_read();
  }
  EXPECT_EQ(after_next_cpu_clock, nullptr);
  EXPECT_GT(in_ms(phase_at({"ending"}).blocked_ns), 70);
}

TEST(SelfTimeSplit, APhaseThatNeverSleepsIsNotBlockedByTheSleepsAroundIt) {
  set_profiling({.cpu = true});
  keep_to_one_core();
  std::atomic<bool> done = false;
  std::thread rival([&] {
    while (!done) compute_for(1ms);
  });
  std::chrono::duration<double, std::milli> computed{};
  for (int round = 0; round < 20; ++round) {
    for (int i = 0; i < 12; ++i) {
      OBS_PHASE("nap");
      std::this_thread::sleep_for(1ms);
    }
    OBS_PHASE("compute");
    const std::chrono::nanoseconds start = thread_cpu_time();
    compute_for(5ms);
    computed += thread_cpu_time() - start;
  }
  done = true;
  rival.join();
  const PhaseStats compute = phase_at({"compute"});
  EXPECT_LT(compute.blocked_ns, compute.self_ns / 20);
  EXPECT_NEAR(computing_ms(compute), computed.count(), 10);
}

TEST(SelfTimeSplit, GoesOnInAForkedChild) {
  GTEST_FLAG_SET(death_test_style, "fast");
  set_profiling({.cpu = true});
  compute_then_sleep();
  const auto child = [] {
    compute_then_sleep();
    expect_computing_and_sleep();
    std::_Exit(::testing::Test::HasFailure() ? 1 : 0);
  };
  EXPECT_EXIT(child(), ::testing::ExitedWithCode(0), "");
}

TEST(SelfTimeSplit, UnderTheCpuClockAllOfSelfTimeIsComputing) {
  set_profiling({.cpu = true});
  set_clock(Clock::cpu);
  compute_then_sleep();
  EXPECT_EQ(phase_at({"outer", "sleep"}).blocked_ns, 0U);
  EXPECT_NEAR(computing_ms(phase_at({"outer", "compute"})), 100, 15);
}

TEST(SelfTimeSplit, IsDeclinedUnderTheSampledClockUntilAnotherIsChosen) {
  set_clock(Clock::sampled);
  set_profiling({.cpu = true});
  EXPECT_THAT(declined(), HasSubstr("Choose another clock"));
  EXPECT_EQ(snapshot().cpu_profiled_ns, 0U);
  set_clock(Clock::steady);
  compute_then_sleep();
  expect_computing_and_sleep();
}

TEST(Functions, AreDeclinedWithoutTheProfilersLibrary) {
  set_profiling({.functions = true});
  EXPECT_THAT(declined(), HasSubstr("Link observatory::profiler"));
  EXPECT_EQ(snapshot().functions_profiled_ns, 0U);
}

}  // namespace
}  // namespace observatory
