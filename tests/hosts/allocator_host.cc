// A host with its own operator new, which records, counts, fails or stalls as each case wants.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <observatory/testing.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <array>
#include <atomic>
#include <new>
#include <optional>
#include <semaphore>
#include <string>
#include <thread>
#include <utility>

#include "../lib/record/worker.h"
#include "host.h"

namespace {

namespace obs = observatory;

std::atomic<std::int64_t> live_bytes = 0;
thread_local std::int64_t allocations = 0;
thread_local void (*on_allocation)(std::size_t bytes) = nullptr;
thread_local void (*on_free)(std::size_t bytes) = nullptr;

}  // namespace

void* operator new(std::size_t bytes) {
  ++allocations;
  if (on_allocation != nullptr) on_allocation(bytes);
  void* block = std::malloc(bytes);
  if (block == nullptr) throw std::bad_alloc();
  live_bytes += static_cast<std::int64_t>(malloc_usable_size(block));
  return block;
}

// Inlined, GCC would warn that free() gets a block from operator new.
[[gnu::noinline]] void operator delete(void* block) noexcept {
  live_bytes -= static_cast<std::int64_t>(malloc_usable_size(block));
  std::free(block);
}

void operator delete(void* block, std::size_t bytes) noexcept {
  if (on_free != nullptr) on_free(bytes);
  operator delete(block);
}

void* operator new[](std::size_t bytes) { return operator new(bytes); }
void operator delete[](void* block) noexcept { operator delete(block); }
void operator delete[](void* block, std::size_t bytes) noexcept { operator delete(block, bytes); }

namespace {

/// One of everything that can be recorded.
class Everything {
 public:
  void record() {
    OBS_PHASE("outer");
    OBS_COUNT("count");
    const obs::Phase named("a name that is known only at run time");
    named.set_detail("a detail");
    OBS_PHASE_COUNT("phase count");
    obs::record_allocation(8);
    obs::record_free(8);
    family_.with({"a label value", 200}).add();
    histogram_.observe(1);
    gauge_.add(1);
    const obs::Phase job(obs::Context(), "job");
    obs::Task task("task");
    task.suspend();
    task.resume();
    const obs::Capture run("capture", "a detail");
    OBS_PHASE("captured");
  }

  void warm_up() {
    for (int i = 0; i < 20; ++i) record();
  }

 private:
  obs::Family<obs::Counter> family_{"family", "", {"text", "number"}};
  obs::Histogram histogram_{"histogram", "A help text that is long enough to be allocated.", {1, 2}};
  obs::Gauge gauge_{"gauge"};
};

HOST_CASE(RecordsInsideOperatorNew) {
  on_allocation = [](std::size_t bytes) {
    OBS_COUNT("allocations");
    obs::record_allocation(bytes);
    OBS_PHASE("allocate");
  };
  on_free = obs::record_free;
  {
    OBS_PHASE("host");
    const std::string text(999, 'x');
    const obs::Phase fresh("a fresh name, for which the library allocates");
    OBS_PHASE_COUNT("fresh counter");
    obs::reset();
    const std::string more(99, 'x');
  }
  const obs::Snapshot now = obs::snapshot({.since_start = true});
  on_allocation = on_free = nullptr;
  CHECK(count_of("allocations", now) == 2);
  CHECK(phase_at({"host"}, now).memory->allocated_bytes == 1100);
  CHECK(phase_at({"host", "allocate"}, now).calls == 1);
  CHECK(now.problems.empty());
}

HOST_CASE(SnapshotsLeaveTheLiveBytesAsTheyWere) {
  on_allocation = obs::record_allocation;
  on_free = obs::record_free;
  const std::string live(99'999, 'x');
  for (int i = 0; i < 100; ++i) CHECK(obs::Capture("run").finish().phases.size() == obs::snapshot().phases.size());
  {
    OBS_PHASE("probe");
    obs::record_allocation(1);
  }
  on_allocation = on_free = nullptr;
  CHECK(phase_at({"probe"}).memory->absolute_peak_bytes == 100'001);
}

HOST_CASE(CallsThatCannotWorkInsideOurOwnAllocationAreNamed) {
  on_allocation = [](std::size_t /*bytes*/) {
    on_allocation = nullptr;
    obs::Counter("handle").add();
    obs::reset();
    CHECK(obs::snapshot().phases.empty());
  };
  OBS_PHASE("first");
  CHECK(problems_of("reentered") == 3);
}

HOST_CASE(ForkDoesNotWaitForASnapshot) {
  if (sanitized) std::exit(skipped);
  static std::counting_semaphore<> stuck(0);
  static std::counting_semaphore<> forked(0);
  OBS_COUNT("parent");
  // This thread waits for the allocator while it holds the locks of a snapshot.
  std::thread reader([] {
    on_allocation = [](std::size_t /*bytes*/) {
      if (allocations != 2) return;
      stuck.release();
      forked.acquire();
    };
    allocations = 0;
    CHECK(count_of("parent") == 1);
  });
  stuck.acquire();
  const auto sleeps = [] {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
  };
  const long sleeps_before = sleeps();
  CHECK(in_child([] {
          OBS_COUNT("child");
          CHECK(count_of("child") == 1 && count_of("parent") == 0);
        }) == 0);
  // A lock that fork() waits for in vain takes it twenty sleeps.
  CHECK(sleeps() - sleeps_before < 10);
  forked.release();
  reader.join();
}

HOST_CASE(WaitNeverExceedsTheTimeThatPassed) {
  // At each allocation of a snapshot, one thread suspends a task and the other resumes it.
  static obs::testing::ManualClock clock;
  static std::array<obs::Worker, 2> workers;
  static std::uint64_t waited_ns = 0;
  const auto hand_over = [](std::size_t /*bytes*/) {
    const auto hook = std::exchange(on_allocation, nullptr);
    static std::optional<obs::Task> task;
    clock.advance(std::chrono::seconds(1));
    workers[0].run([] { task.emplace("task").suspend(); });
    clock.advance(std::chrono::nanoseconds(1));
    ++waited_ns;
    workers[1].run([] { task.reset(); });
    on_allocation = hook;
  };
  for (int i = 0; i < 3; ++i) hand_over(0);
  on_allocation = hand_over;
  for (int i = 0; i < 3; ++i) static_cast<void>(obs::snapshot());
  on_allocation = nullptr;
  CHECK(waited_ns > 0 && phase_at({"task"}).wait_ns == waited_ns);
}

HOST_CASE(SteadyRecordingAllocatesNothing) {
  const obs::testing::ManualClock clock;
  Everything everything;
  everything.warm_up();
  const std::int64_t before = allocations;
  everything.warm_up();
  CHECK(allocations == before);
}

HOST_CASE(SteadyRecordingMakesNoSystemCall) {
  // Without a usable counter the clock may be a system call, and so may anything under a sanitizer.
  if (sanitized || obs::snapshot().clock != "tsc") std::exit(skipped);
  const auto record = [](std::chrono::microseconds length) {
    OBS_PHASE("outer");
    OBS_PHASE_COUNT("count");
    const obs::Capture run("run", "a detail");
    const obs::Phase inner("inner");
    for (const auto end = std::chrono::steady_clock::now() + length; std::chrono::steady_clock::now() < end;) {
    }
  };
  obs::set_limits({.trace_bytes = 256 << 10});
  obs::set_budget("inner", std::chrono::microseconds(10));
  while (obs::snapshot().elapsed_ns < 200'000'000) record({});
  // Recording is steady only once the buckets reach from the shortest call to the longest.
  for (const std::chrono::hours length : {std::chrono::hours(0), std::chrono::hours(1)}) {
    obs::testing::ManualClock clock;
    OBS_PHASE("outer");
    const obs::Capture run("run");
    const obs::Phase inner("inner");
    clock.advance(length);
  }
  // And once no run can rank among the slowest of this minute.
  for (int i = 0; i < 10; ++i) {
    obs::testing::ManualClock clock;
    const obs::Capture run("run");
    clock.advance(std::chrono::seconds(4));
  }
  std::array<sock_filter, 4> only_exit{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
                                        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
                                        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)}};
  const sock_fprog program{only_exit.size(), only_exit.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) std::exit(skipped);
  for (int i = 0; i < 100'000; ++i) record({});
  // Each is in the trace and past its budget, and together they go round the ring.
  for (int i = 0; i < 1000; ++i) record(std::chrono::microseconds(60));
  std::_Exit(0);
}

HOST_CASE(SteadyRecordingNeverWaitsForASnapshot) {
  // The snapshot stops at each of its allocations, under whichever locks it holds, until the writer has done a round.
  static std::counting_semaphore<> asked(0);
  static std::counting_semaphore<> answered(0);
  const obs::testing::ManualClock clock;
  std::atomic<bool> done = false;
  std::thread writer([&] {
    Everything everything;
    everything.warm_up();
    for (answered.release(), asked.acquire(); !done; answered.release(), asked.acquire()) everything.record();
  });
  answered.acquire();
  const std::int64_t before = allocations;
  on_allocation = [](std::size_t /*bytes*/) {
    asked.release();
    answered.acquire();
  };
  CHECK(!obs::snapshot().slowest.empty());
  on_allocation = nullptr;
  const auto rounds = static_cast<std::uint64_t>(allocations - before);
  done = true;
  asked.release();
  writer.join();
  CHECK(rounds > 20 && count_of("count") == 20 + rounds);
}

/// Fails the allocation with this number, or all from it on, in a fresh thread. Says whether it was reached.
bool survive_failure(std::int64_t number, bool lasting) {
  static std::int64_t first_failure;
  static std::int64_t last_failure;
  first_failure = number;
  last_failure = lasting ? INT64_MAX : number;
  bool reached = false;
  std::thread([&] {
    Everything everything;
    allocations = 0;
    on_allocation = [](std::size_t /*bytes*/) {
      if (allocations >= first_failure && allocations <= last_failure) throw std::bad_alloc();
    };
    everything.record();
    obs::reset();
    everything.record();
    static_cast<void>(obs::snapshot() - obs::snapshot());
    reached = allocations >= first_failure;
  }).join();

  const obs::Snapshot before = obs::snapshot({.since_start = true});
  CHECK(!reached || problems_of("out_of_memory", before) > 0);
  CHECK(before.threads.empty() && phase_at({"outer"}, before).open == 0);
  CHECK(count_of("count", before) <= 2 && (lasting || count_of("count", before) >= 1));
  Everything().record();
  const obs::Snapshot window = obs::snapshot() - before;
  CHECK(phase_at({"job", "task", "capture", "captured"}, window).calls == 1 && count_of("family", window) == 1);
  return reached;
}

HOST_CASE(FailedAllocationDropsThatRecordAndIsCounted) {
  for (const bool lasting : {false, true}) {
    int status = 0;
    std::int64_t number = 0;
    // The later allocations are all those of snapshots, and a sample of them will do.
    while (status == 0) {
      number += number < 120 && !sanitized ? 1 : 7;
      status = in_child([&] { std::_Exit(survive_failure(number, lasting) ? 0 : skipped); });
    }
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == skipped && number > 100);
  }
}

HOST_CASE(ShortLivedThreadsKeepExactTotalsInFlatMemory) {
  constexpr std::uint64_t threads = sanitized ? 2'000 : 100'000;
  const obs::testing::ManualClock clock;
  const obs::Histogram histogram("histogram", "", {1});
  std::int64_t settled_bytes = 0;
  for (std::uint64_t started = 0; started < threads; started += 20) {
    std::array<std::jthread, 20> batch;
    for (std::jthread& thread : batch) {
      thread = std::jthread([&] {
        OBS_PHASE("thread");
        OBS_PHASE_COUNT("threads");
        histogram.observe(1);
      });
    }
    if (started == 1000) settled_bytes = live_bytes;
  }
  CHECK(live_bytes < settled_bytes + 200'000);
  const obs::Snapshot now = obs::snapshot();
  CHECK(phase_at({"thread"}, now).calls == threads && count_of("threads", now) == threads);
  CHECK(count_of("histogram", now) == threads && now.threads.empty());
}

HOST_CASE(ThreadsThatExitDuringASnapshotNeitherWaitForItNorPileUp) {
  // The snapshot stops once, while it reads the threads, for a thousand others to come and go.
  static std::int64_t grown_bytes = -1;
  static const auto churn = [](int threads) {
    for (int i = 0; i < threads; ++i) std::thread([] { OBS_PHASE("request"); }).join();
  };
  static const std::string name(100, 'n');
  const obs::testing::ManualClock clock;
  const obs::Phase open(name);
  churn(1);
  on_allocation = [](std::size_t bytes) {
    if (bytes != name.size() + 1) return;
    on_allocation = nullptr;
    const std::int64_t before = live_bytes;
    churn(1000);
    grown_bytes = live_bytes - before;
  };
  CHECK(phase_at({"request"}).calls == 1);
  CHECK(grown_bytes >= 0 && grown_bytes < 10'000);
  CHECK(phase_at({"request"}).calls == 1001);
}

HOST_CASE(CaptureStaysWithinTheLimitOnPathsAndGivesItsMemoryBack) {
  static std::int64_t highest_bytes = 0;
  obs::set_limits({.paths = 600});
  const obs::testing::ManualClock clock;
  const auto run = [] {
    for (int outer = 0; outer < 200; ++outer) {
      const obs::Phase phase(std::to_string(outer));
      for (int inner = 0; inner < 200; ++inner) const obs::Phase leaf(std::to_string(inner));
      highest_bytes = std::max<std::int64_t>(highest_bytes, live_bytes);
    }
  };
  {
    const obs::Phase plain("script");
    run();
  }
  const std::int64_t plain_bytes = live_bytes;
  {
    const obs::Capture captured("script");
    run();
  }
  CHECK(highest_bytes < plain_bytes + 1'200'000);
  CHECK(live_bytes < plain_bytes + 200'000);
}

HOST_CASE(ResetKeepsAboutAsMuchOfEachThreadAsThatHasItself) {
  constexpr std::int64_t paths = 100;
  const obs::testing::ManualClock clock;
  std::array<obs::Worker, 100> workers;
  const std::int64_t unrecorded = live_bytes;
  for (obs::Worker& worker : workers) {
    worker.run([] {
      for (int i = 0; i < paths; ++i) const obs::Phase phase(std::to_string(i));
    });
  }
  const std::int64_t before = live_bytes;
  obs::reset();
  CHECK(live_bytes - before < (before - unrecorded) * 5 / 4);
  workers[0].run([] {
    { const obs::Phase phase("7"); }
    const obs::Snapshot own = obs::snapshot({.thread = gettid()});
    CHECK(own.phases.size() == 1 && phase_at({"7"}, own).calls == 1 && phase_at({"7"}, own).duration->count == 1);
  });
}

HOST_CASE(AMillionNamesAndLabelValuesTakeBoundedMemory) {
  constexpr std::uint64_t distinct = sanitized ? 20'000 : 1'000'000;
  if (sanitized) obs::set_limits({.paths = 200, .names = 2'000, .series = 200});
  const obs::testing::ManualClock clock;
  const obs::Family<obs::Counter> family("family", "", {"id"});
  std::int64_t full_bytes = 0;
  for (std::uint64_t i = 0; i < distinct; ++i) {
    const obs::Phase phase(std::to_string(i));
    family.with({i}).add();
    if (i == distinct / 5) full_bytes = live_bytes;
  }
  CHECK(live_bytes == full_bytes && full_bytes < 100'000'000);
  const obs::Snapshot now = obs::snapshot();
  std::uint64_t calls = 0;
  for (const obs::PhaseStats& phase : now.phases) {
    calls += phase.calls;
    for (const obs::PhaseStats& child : phase.children) calls += child.calls;
  }
  CHECK(calls == distinct && count_of("family", now) == distinct);
  CHECK(problems_of("name_limit", now) == distinct - distinct / 10);
  CHECK(problems_of("series_limit", now) == distinct - distinct / 100);
}

}  // namespace

int main(int argc, char** argv) { return run_case(argc, argv); }
