// A host that records in signal handlers, and one with unusual scheduling.
#include <observatory/testing.h>
#include <pthread.h>
#include <sys/time.h>

#include <array>
#include <atomic>
#include <csetjmp>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <new>
#include <string>
#include <thread>

#include "host.h"

namespace {

namespace obs = observatory;

thread_local std::atomic<bool> in_handler = false;
std::atomic<std::uint64_t> handled = 0;
std::atomic<void (*)()> handler_body = nullptr;

}  // namespace

void* operator new(std::size_t bytes) {
  CHECK(!in_handler);
  void* block = std::malloc(bytes);
  if (block == nullptr) throw std::bad_alloc();
  return block;
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t /*bytes*/) noexcept { std::free(block); }

namespace {

void handle_with(void (*body)()) {
  // ThreadSanitizer runs a handler later, from its own code.
  if (sanitized) std::exit(skipped);
  handler_body = body;
  std::signal(SIGALRM, [](int /*number*/) {
    in_handler = true;
    ++handled;
    handler_body.load()();
    in_handler = false;
  });
}

void interrupt_every_us(long period_us) {
  const itimerval timer{{0, period_us}, {0, period_us}};
  CHECK(setitimer(ITIMER_REAL, &timer, nullptr) == 0);
}

std::uint64_t calls_named(std::string_view name, const std::vector<obs::PhaseStats>& phases) {
  std::uint64_t calls = 0;
  for (const obs::PhaseStats& phase : phases)
    calls += (phase.name == name ? phase.calls : 0) + calls_named(name, phase.children);
  return calls;
}

void record_in_handler() { OBS_PHASE("handler"); }

HOST_CASE(HandlerRecordsWhatNeedsNoMemoryAndCountsTheRest) {
  const obs::testing::ManualClock clock;
  const auto everything = [] {
    const obs::Capture run("capture", "detail");
    OBS_PHASE("phase");
    const obs::Phase named("named");
    OBS_COUNT("count");
    OBS_PHASE_COUNT("phase count");
    obs::record_allocation(1);
    obs::record_free(1);
  };
  handle_with(everything);
  std::raise(SIGALRM);
  CHECK(obs::snapshot().phases.empty() && problems_of("signal_handler") == 6);
  { OBS_PHASE("attached"); }
  std::raise(SIGALRM);
  CHECK(obs::snapshot().phases.size() == 1 && problems_of("signal_handler") == 13);
  for (int i = 0; i < 20; ++i) everything();
  std::raise(SIGALRM);
  CHECK(phase_at({"capture", "phase", "named"}).calls == 21 && count_of("count") == 21);
  CHECK(problems_of("signal_handler") == 13);
}

HOST_CASE(PhaseInAHandlerIsRecordedOrCountedWhereverItInterrupts) {
  handle_with(record_in_handler);
  for (const obs::Clock clock : {obs::Clock::tsc, obs::Clock::steady, obs::Clock::sampled}) {
    obs::set_clock(clock);
    const obs::Snapshot before = obs::snapshot();
    handled = 0;
    std::uint64_t rounds = 0;
    const auto round = [&](bool with_handlers_phase) {
      OBS_PHASE("outer");
      OBS_PHASE("inner");
      if (with_handlers_phase) record_in_handler();
      ++rounds;
    };
    round(true);
    interrupt_every_us(100);
    while (handled < 3000) {
      round(false);
      if (rounds % 10'000 == 0) CHECK(phase_at({"outer"}).total_ns <= obs::snapshot().elapsed_ns);
    }
    interrupt_every_us(0);
    const obs::Snapshot window = obs::snapshot() - before;
    CHECK(phase_at({"outer"}, window).calls == rounds && phase_at({"outer", "inner"}, window).calls == rounds);
    CHECK(calls_named("handler", window.phases) + problems_of("signal_handler", window) == handled + 1);
    CHECK(calls_named("handler", window.phases) > 1 && problems_of("clock_stepped_back", window) == 0);
    CHECK(obs::snapshot().phases.at(0).total_ns <= obs::snapshot().elapsed_ns);
  }
}

HOST_CASE(HandlerIsKnownAlsoWhereTheHostHasHadItsSignalBlocked) {
  handle_with(record_in_handler);
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  pthread_sigmask(SIG_BLOCK, &alarm, nullptr);
  { OBS_PHASE("critical section"); }
  std::raise(SIGALRM);
  pthread_sigmask(SIG_UNBLOCK, &alarm, nullptr);
  CHECK(handled == 1 && problems_of("signal_handler") == 1);
}

HOST_CASE(PhaseInAHandlerNeverCostsTheCaptureAroundIt) {
  const obs::testing::ManualClock clock;
  handle_with(record_in_handler);
  // The handler meets the log at each level of fullness.
  for (std::size_t children = 0; children < 700; ++children) {
    std::thread([&] {
      {
        const obs::Phase plain("run");
        record_in_handler();
      }
      obs::Capture run("run");
      for (std::size_t i = 0; i < children; ++i) const obs::Phase child(std::to_string(i % 20));
      const std::uint64_t dropped = problems_of("signal_handler");
      std::raise(SIGALRM);
      const obs::Snapshot tree = run.finish();
      std::uint64_t calls = 0;
      for (const obs::PhaseStats& child : phase_at({"run"}, tree).children) calls += child.calls;
      CHECK(calls + problems_of("signal_handler") - dropped == children + 1);
    }).join();
  }
  CHECK(problems_of("signal_handler") > 0);
}

HOST_CASE(UnwindToRecoversFromAJumpOutOfAHandlerWhereverItInterrupts) {
  static sigjmp_buf timed_out;
  static const auto call = [] { OBS_PHASE("call"); };
  handle_with([] {
    in_handler = false;
    siglongjmp(timed_out, 1);
  });
  OBS_PHASE("outer");
  // Nothing in the loop may allocate.
  for (const int hours : {0, 1}) {
    obs::testing::ManualClock clock;
    OBS_PHASE("call");
    clock.advance(std::chrono::hours(hours));
  }
  obs::testing::ManualClock clock;
  static const obs::PhaseMark place = obs::mark();
  for (const obs::Clock path : {obs::Clock::tsc, obs::Clock::steady}) {
    obs::set_clock(path);
    handled = 0;
    sigsetjmp(timed_out, 1);
    obs::unwind_to(place);
    if (handled < 300) {
      const itimerval once{{}, {0, 100}};
      setitimer(ITIMER_REAL, &once, nullptr);
      for (;;) call();
    }
    const obs::Snapshot before = obs::snapshot();
    {
      OBS_PHASE("afterwards");
      clock.advance(std::chrono::nanoseconds(5));
    }
    const obs::Snapshot window = obs::snapshot() - before;
    CHECK(phase_at({"outer", "afterwards"}, window).self_ns == 5 && phase_at({"outer"}, window).total_ns == 5);
    CHECK(phase_at({"outer", "call"}, window).open == 0);
  }
}

HOST_CASE(DetailsOutliveAJumpOutOfTheWritingOfOne) {
  static sigjmp_buf timed_out;
  handle_with([] {
    in_handler = false;
    siglongjmp(timed_out, 1);
  });
  static const std::string text(200, 'd');
  static const obs::Phase call("call");
  call.set_detail(text);
  static const obs::PhaseMark place = obs::mark();
  handled = 0;
  if (sigsetjmp(timed_out, 1) != 0) {
    obs::unwind_to(place);
    call.set_detail("afterwards");
    obs::record_allocation(1);
    CHECK(phase_at({"call"}).memory->peak_detail == "afterwards");
  }
  if (handled == 20) return;
  const itimerval once{{}, {0, 100}};
  setitimer(ITIMER_REAL, &once, nullptr);
  for (;;) call.set_detail(text);
}

// As minicoro and others start a fiber: its first function returns to nowhere.
HOST_CASE(FirstPhaseOnAFiberWithAWildReturnAddressIsRecordedWhileSignalsAreBlocked) {
  if (sanitized) std::exit(skipped);
  sigset_t pipe;
  sigemptyset(&pipe);
  sigaddset(&pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &pipe, nullptr);
  void (*const fiber)() = [] {
    { OBS_PHASE("step"); }
    CHECK(phase_at({"step"}).calls == 1 && problems_of("signal_handler") == 0);
    std::_Exit(0);
  };
  alignas(16) static std::array<std::uintptr_t, 32768> stack;
  stack.back() = 0xdead'0000'dead'0000;
#ifdef __aarch64__
  asm volatile("mov sp, %0\n mov x30, %2\n br %1"
               :
               : "r"(&stack.back() - 1), "r"(fiber), "r"(stack.back())
               : "x30", "memory");
#else
  asm volatile("mov %0, %%rsp\n jmp *%1" : : "r"(&stack.back()), "r"(fiber) : "memory");
#endif
}

pid_t find_sampler() {
  for (;; sched_yield()) {
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
      std::string name;
      std::ifstream(task.path() / "comm") >> name;
      if (name == "obs-sampler") return std::stoi(task.path().filename());
    }
  }
}

HOST_CASE(OwnThreadsInheritNeitherARealTimePolicyNorANarrowedAffinity) {
  cpu_set_t all;
  CHECK(sched_getaffinity(0, sizeof all, &all) == 0);
  obs::set_clock(obs::Clock::sampled);
  std::thread([] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
    // Without the privilege for it, the affinity is still checked.
    const sched_param priority{1};
    pthread_setschedparam(pthread_self(), SCHED_FIFO, &priority);
    OBS_PHASE("mix");
  }).join();
  OBS_PHASE("keeps the sampler running");
  cpu_set_t samplers;
  CHECK(sched_getaffinity(find_sampler(), sizeof samplers, &samplers) == 0 && CPU_EQUAL(&all, &samplers));
  CHECK(sched_getscheduler(find_sampler()) == SCHED_OTHER);
}

}  // namespace

int main(int argc, char** argv) { return run_case(argc, argv); }
