// A host at the awkward moments of its life: before main, in destructors, during exit() and across fork().
#include <observatory/testing.h>
#include <pthread.h>

#include <atomic>
#include <climits>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <latch>
#include <string>
#include <thread>

#include "host.h"

namespace {

namespace obs = observatory;
using std::chrono::nanoseconds;

void record() {
  OBS_PHASE("recorded");
  OBS_COUNT("records");
}

struct RecordsAtBothEnds {
  RecordsAtBothEnds() { record(); }
  RecordsAtBothEnds(const RecordsAtBothEnds&) = delete;
  RecordsAtBothEnds& operator=(const RecordsAtBothEnds&) = delete;
  ~RecordsAtBothEnds() { record(); }
};

std::uint64_t records_expected_at_exit = 0;
extern const obs::Counter late_handle;

// This runs before the library's own initializer where the link order puts it first.
[[gnu::constructor(101)]] void before_everything() {
  late_handle.add();
  OBS_COUNT("earliest");
}

[[gnu::destructor(101)]] void after_everything() {
  if (records_expected_at_exit != 0) CHECK(phase_at({"recorded"}).calls == records_expected_at_exit);
}

const obs::Counter late_handle("late");
const RecordsAtBothEnds a_static;

HOST_CASE(RecordsBeforeMainAndInStaticDestructors) {
  CHECK(count_of("earliest") == 1 && count_of("records") == 1);
  CHECK(problems_of("unset_handle") == 1);
  thread_local const RecordsAtBothEnds a_thread_local;
  std::atexit(record);
  records_expected_at_exit = 5;
}

HOST_CASE(RecordsInThreadLocalAndKeyDestructors) {
  // ThreadSanitizer ends its own record of a thread in the last round.
  constexpr std::uintptr_t rounds = PTHREAD_DESTRUCTOR_ITERATIONS - (sanitized ? 2 : 0);
  static pthread_key_t key;
  pthread_key_create(&key, [](void* left) {
    record();
    pthread_setspecific(key, reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(left) - 1));
  });
  for (int i = 0; i < 100; ++i) {
    std::thread([] {
      thread_local const RecordsAtBothEnds a_thread_local;
      pthread_setspecific(key, reinterpret_cast<void*>(rounds));
    }).join();
  }
  CHECK(count_of("records") == 1 + 100 * (2 + rounds));
  // The kernel may list a thread for a moment after it was joined.
  while (obs::snapshot().threads.size() != 1) sched_yield();
  CHECK(phase_at({"recorded"}).calls == count_of("records"));
}

/// Starts threads that use every lock of the library until the process ends.
void start_busy_threads() {
  static std::atomic<int> rounds;
  const auto forever = [](auto step) {
    std::thread([step] {
      for (std::uint64_t i = 0;; ++i, ++rounds) step(i);
    }).detach();
  };
  forever([](std::uint64_t i) {
    const obs::Capture run("parent " + std::to_string(i % 50));
    const obs::Family<obs::Counter> family("parent family", "", {"id"});
    family.with({i}).add();
    family.remove({i - 10});
  });
  forever([](std::uint64_t i) {
    const obs::CallbackGauge gauge("parent gauge", "", [] { return 1; });
    obs::Zone zone;
    CHECK(!obs::report(obs::snapshot(), zone).empty());
    if (i % 4 == 0) obs::reset();
  });
  forever([](std::uint64_t i) {
    obs::set_clock(static_cast<obs::Clock>(i % 4));
    // Not joined, since ThreadSanitizer reports a thread that has ended unjoined at the exit.
    static std::atomic<bool> recording;
    recording = true;
    std::thread([] { record(), recording = false; }).detach();
    while (recording) sched_yield();
  });
  while (rounds < 100) sched_yield();
}

HOST_CASE(ExitsWhileThreadsRecordAndTakeSnapshots) {
  for (int i = 0; i < (sanitized ? 2 : 20); ++i) CHECK(in_child(start_busy_threads) == 0);
}

HOST_CASE(ForkedChildStartsAgainFromZero) {
  obs::testing::ManualClock clock;
  const obs::Counter handle("handle");
  const obs::Histogram sizes("sizes", "", {1});
  obs::Gauge("level").set(7);
  handle.add(100);
  sizes.observe(1);
  handle.add(-1);
  std::thread(record).join();
  { const obs::Capture finished("finished"); }
  obs::reset();
  obs::Task waiting("waiting");
  waiting.suspend();
  obs::Capture open("open");
  obs::record_allocation(50);
  clock.advance(nanoseconds(100));

  // Another thread is in the middle of a scrape.
  std::latch reading(1);
  std::latch forked(1);
  auto gauge = std::make_unique<obs::CallbackGauge>("blocked", "", [&] {
    reading.count_down();
    forked.wait();
    return 1;
  });
  std::thread scraper([] { CHECK(!obs::snapshot().metrics.empty()); });
  reading.wait();
  CHECK(in_child([&] {
          gauge.reset();
          handle.add(1);
          sizes.observe(2);
          clock.advance(nanoseconds(30));
          const obs::Snapshot now = obs::snapshot();
          CHECK(now.process.pid == getpid() && now.elapsed_ns == 30 && now.resets == 0);
          CHECK(now.phases.size() == 1 && now.phases[0].total_ns == 30 && now.phases[0].open == 1);
          CHECK(!now.phases[0].memory && now.problems.empty() && now.slowest.empty());
          CHECK(count_of("handle", now) == 1 && count_of("sizes", now) == 1 && count_of("records", now) == 0);
          CHECK(now.find_metric("level")->series[0].value == 7);
          CHECK(now.threads.size() == 1 && now.threads[0].id == static_cast<std::uint64_t>(getpid()));
          CHECK(open.finish().phases.at(0).total_ns == 30);
          waiting.end();
          CHECK(phase_at({"waiting"}).calls == 1 && phase_at({"waiting"}).open == 0);
          std::_Exit(0);
        }) == 0);
  forked.count_down();
  scraper.join();
  gauge.reset();
  CHECK(phase_at({"open"}).total_ns == 100 && phase_at({"waiting"}).wait_ns == 100);
}

HOST_CASE(ForksAtAnyMoment) {
  // The sanitizers' own allocators deadlock in the child of a busy process.
  if (sanitized) std::exit(skipped);
  OBS_PHASE("forking");
  start_busy_threads();
  for (int i = 0; i < 100; ++i) {
    CHECK(in_child([] {
            std::thread(record).join();
            { const obs::Capture run("child"); }
            obs::Family<obs::Counter>("parent family", "", {"id"}).with({"child"}).add();
            obs::set_clock(obs::Clock::sampled);
            const obs::Snapshot now = obs::snapshot();
            CHECK(now.phases.size() == 2 && phase_at({"forking", "child"}, now).calls == 1);
            CHECK(count_of("records", now) == 1 && count_of("parent family", now) == 1);
            CHECK(now.slowest.size() == 1 && now.threads.size() == 1);
            while (phase_at({"forking"}).self_ns == phase_at({"forking"}, now).self_ns) sched_yield();
          }) == 0);
  }
}

/// The line of a status file under /proc that starts with `field`.
std::string status_of(const std::filesystem::path& task, std::string_view field) {
  std::ifstream status(task / "status");
  std::string line;
  while (std::getline(status, line) && !line.starts_with(field)) {
  }
  return line;
}

HOST_CASE(SamplerIsNamedAndTakesNoSignal) {
  sigset_t mask;
  sigemptyset(&mask);
  sigaddset(&mask, SIGUSR1);
  const std::string blocked = status_of("/proc/thread-self", "SigBlk");
  obs::set_clock(obs::Clock::sampled);
  OBS_PHASE("sampled");
  while (phase_at({"sampled"}).self_ns == 0) sched_yield();
  CHECK(status_of("/proc/thread-self", "SigBlk") == blocked);
  int samplers = 0;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    samplers += status_of(task, "Name") == "Name:\tobs-sampler" ? 1 : 0;
  }
  CHECK(samplers == 1);

  // Had the sampler left it unblocked, it would take the signal and the process would die.
  pthread_sigmask(SIG_BLOCK, &mask, nullptr);
  kill(getpid(), SIGUSR1);
  const std::uint64_t before_ns = phase_at({"sampled"}).self_ns;
  while (phase_at({"sampled"}).self_ns < before_ns + 5'000'000) sched_yield();
  int taken = 0;
  CHECK(sigwait(&mask, &taken) == 0 && taken == SIGUSR1);
}

// CMakeLists.txt runs this one with each value of OBSERVATORY_CLOCK as well.
HOST_CASE(EnvironmentChoosesTheClock) {
  const char* variable = std::getenv("OBSERVATORY_CLOCK");
  const std::string chosen = variable == nullptr ? "tsc" : variable;
  const obs::Snapshot now = obs::snapshot();
  const bool is_default = chosen == "tsc" || chosen == "sundial";
  CHECK(is_default ? now.clock == "tsc" || now.clock == "steady" : now.clock == chosen);
  CHECK(problems_of("bad_setting", now) == (chosen == "sundial" ? 1 : 0));
  if (chosen == "sundial") CHECK(now.problems.back().message.starts_with("OBSERVATORY_CLOCK=sundial is not valid."));
}

}  // namespace

int main(int argc, char** argv) { return run_case(argc, argv); }
