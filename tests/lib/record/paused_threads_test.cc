// Threads that are stopped at any instruction, as a crowded core or SIGSTOP does, while snapshots are taken.
#include <pthread.h>

#include <atomic>
#include <csignal>
#include <map>
#include <random>
#include <thread>

#include "trace_readings.h"

namespace observatory {
namespace {

std::atomic<bool> is_paused = false;
std::atomic<int> pauses = 0;

/// Repeats `turn` on another thread. Pauses that again and again, and has `look` take snapshots while it stands still.
template <class Turn, class Look>
void run_with_pauses(Turn turn, Look look) {
  std::signal(SIGUSR1, [](int /*number*/) {
    const int error = errno;
    is_paused = true;
    ++pauses;
    // The thread may hold a lock that a snapshot takes, so its pause also ends by itself.
    const timespec nap{0, 20'000};
    for (int naps = 0; naps < 100 && is_paused; ++naps) nanosleep(&nap, nullptr);
    errno = error;
  });
  std::atomic<std::uint64_t> turns = 0;
  std::atomic<bool> done = false;
  std::thread worker([&] {
    for (; !done; ++turns) turn();
  });
  std::minstd_rand random(7);
  for (int round = 0; round < 150; ++round) {
    for (const std::uint64_t next = turns + 1 + random() % 50; turns < next;) look();
    // ThreadSanitizer can lose a signal.
    for (const int before = pauses; pauses == before; std::this_thread::sleep_for(200us)) {
      pthread_kill(worker.native_handle(), SIGUSR1);
    }
    look();
    is_paused = false;
  }
  done = true;
  worker.join();
}

class PausedThreads : public ::testing::TestWithParam<Clock> {
 protected:
  PausedThreads() { set_clock(GetParam()); }

  /// Checks that nothing falls, and that no call is both open and finished.
  void look() {
    const Snapshot now = snapshot();
    const std::uint64_t started = started_;
    std::uint64_t counted = 0;
    for_each_row(now.phases, [&](const std::string& path, const PhaseStats& phase) {
      PhaseStats& last = last_[path];
      EXPECT_GE(phase.self_ns, std::exchange(last.self_ns, phase.self_ns)) << path;
      EXPECT_GE(phase.wait_ns, std::exchange(last.wait_ns, phase.wait_ns)) << path;
      EXPECT_LE(phase.open, 1U) << path;
      counted += phase.calls + phase.open;
    });
    EXPECT_LE(counted, started);
  }

  std::atomic<std::uint64_t> started_ = 0;
  std::map<std::string, PhaseStats> last_;
};

TEST_P(PausedThreads, LeaveEachPathExactlyTheTimeOfItsCalls) {
  std::vector<std::string> names(100);
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = std::to_string(i);
  run_with_pauses(
      [&] {
        ++started_;
        OBS_PHASE("turn");
        for (const std::string& name : names) {
          ++started_;
          const Phase step(name);
        }
      },
      [&] { look(); });
  const PhaseStats turn = row({"turn"});
  EXPECT_EQ(turn.total_ns, turn.duration->sum_ns);
  for (const PhaseStats& step : turn.children) {
    EXPECT_EQ(step.self_ns, step.duration->sum_ns) << step.name;
    EXPECT_EQ(step.calls, turn.calls);
  }
}

TEST_P(PausedThreads, LeaveEachTaskExactlyItsWait) {
  std::uint64_t tasks = 0;
  run_with_pauses(
      [&] {
        ++started_;
        Task task(std::to_string(++tasks % 200));
        for (int i = 0; i < 10; ++i) {
          task.suspend();
          task.resume();
        }
      },
      [&] { look(); });
  for (const PhaseStats& task : snapshot().phases) {
    EXPECT_EQ(task.self_ns + task.wait_ns, task.duration->sum_ns) << task.name;
    EXPECT_EQ(task.open, 0U);
  }
}

TEST_P(PausedThreads, HaveEachCallInTheTraceOnce) {
  // The slower a look is, the more the next has to read, up to this.
  set_limits({.trace_bytes = 256 << 10});
  set_budget("turn", 100us);
  run_with_pauses(
      [&] {
        OBS_PHASE("turn");
        for (int i = 0; i < 20; ++i) {
          OBS_PHASE("step");
        }
      },
      [&] {
        const Trace trace = take_trace({.trace_last_ns = 20'000'000});
        expect_nested(trace);
        for (const TraceLane& lane : trace.lanes) {
          std::map<std::uint32_t, std::uint64_t> ends_ns;
          for (const TraceCall& call : lane.calls) {
            ASSERT_GE(call.start_ns, std::exchange(ends_ns[call.path], call.start_ns + call.duration_ns));
          }
        }
      });
}

INSTANTIATE_TEST_SUITE_P(Clocks, PausedThreads, ::testing::Values(Clock::tsc, Clock::steady),
                         [](const auto& clock) { return clock.param == Clock::tsc ? "tsc" : "steady"; });

}  // namespace
}  // namespace observatory
