// The trace as a guest: its memory, its thread, fork() and exit.
#include <observatory/testing.h>
#include <pthread.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <latch>
#include <string>
#include <thread>
#include <vector>

#include "host.h"

namespace {

namespace obs = observatory;
using namespace std::chrono_literals;

constexpr std::int64_t mebibyte = 1 << 20;

obs::Trace take_trace() { return obs::snapshot({.trace = true}).trace.value_or(obs::Trace{}); }

void call(obs::testing::ManualClock& clock, std::string_view name, std::chrono::nanoseconds length) {
  const obs::Phase phase(name);
  clock.advance(length);
}

/// Of the mappings that decline huge pages and reserve no swap, as the trace's does and threads' stacks do not.
std::int64_t resident_ring_bytes() {
  std::ifstream maps("/proc/self/smaps");
  std::int64_t sum = 0;
  std::int64_t resident = 0;
  for (std::string line; std::getline(maps, line);) {
    if (line.starts_with("Rss:")) resident = std::stoll(line.substr(4)) * 1024;
    const auto has = [&](std::string_view flag) { return line.find(flag) != std::string::npos; };
    if (line.starts_with("VmFlags:") && has(" nr") && has(" nh")) sum += resident;
  }
  return sum;
}

bool incident_thread_runs() {
  return std::ranges::any_of(std::filesystem::directory_iterator("/proc/self/task"), [](const auto& task) {
    std::string name;
    return std::ifstream(task.path() / "comm") >> name && name == "obs-incidents";
  });
}

HOST_CASE(TraceMemoryGrowsWithUseUpToItsLimit) {
  if (sanitized) std::exit(skipped);
  obs::testing::ManualClock clock;
  call(clock, "first", 50us);
  CHECK(resident_ring_bytes() > 0 && resident_ring_bytes() < mebibyte / 4);
  for (const std::chrono::nanoseconds length : {50us, 1'000us, 10'000us, 100'000us, 1'000'000us}) {
    for (int i = 0; i < 150'000; ++i) call(clock, "flood", length);
  }
  CHECK(resident_ring_bytes() > 9 * mebibyte && resident_ring_bytes() <= 10 * mebibyte);
  obs::set_limits({.trace_bytes = 0});
  CHECK(resident_ring_bytes() < mebibyte / 4);
}

HOST_CASE(TraceKeepsACallOfEachOf5000ThreadsInLittleMemory) {
  if (sanitized) std::exit(skipped);
  constexpr std::size_t count = 5000;
  static obs::testing::ManualClock clock;
  static std::latch recorded(count / 2);
  static std::latch done(1);
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 256 << 10);
  const auto start = [&](void* (*body)(void*)) {
    pthread_t thread{};
    CHECK(pthread_create(&thread, &small, body, nullptr) == 0);
    return thread;
  };
  std::vector<pthread_t> living;
  for (std::size_t i = 0; i < count / 2; ++i) {
    pthread_join(start([](void*) -> void* { return call(clock, "request", 1ms), nullptr; }), nullptr);
    living.push_back(start([](void*) -> void* {
      call(clock, "request", 1ms);
      recorded.count_down();
      done.wait();
      return nullptr;
    }));
  }
  recorded.wait();
  std::size_t calls = 0;
  for (const obs::TraceLane& lane : take_trace().lanes) calls += lane.calls.size();
  CHECK(calls == count);
  CHECK(resident_ring_bytes() < mebibyte);
  done.count_down();
  for (const pthread_t thread : living) pthread_join(thread, nullptr);
}

HOST_CASE(TraceOfAForkedChildHasItsOwnCallsAndIncidents) {
  if (sanitized) std::exit(skipped);
  obs::testing::ManualClock clock;
  obs::set_budget("slow", 1ms);
  call(clock, "slow", 2ms);
  { const obs::Capture kept("kept run"); }
  CHECK(take_trace().incidents.size() == 1);
  OBS_PHASE("open");
  CHECK(in_child([&] {
          call(clock, "slow", 3ms);
          const obs::Trace trace = take_trace();
          CHECK(trace.incidents.size() == 1 && trace.incidents[0].duration_ns == 3'000'000);
          CHECK(trace.lanes.size() == 1 && trace.lanes[0].thread == static_cast<std::uint64_t>(getpid()));
          const std::vector<obs::TraceCall>& calls = trace.lanes[0].calls;
          CHECK(calls.size() == 2 && calls[0].open && calls[0].start_ns == 0 && calls[1].duration_ns == 3'000'000);
          while (!incident_thread_runs()) std::this_thread::yield();
        }) == 0);
  CHECK(take_trace().incidents.at(0).duration_ns == 2'000'000);
}

HOST_CASE(TraceStartsNoThreadWithoutABudgetOrWhileOff) {
  const auto thread_count = [] { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); };
  const auto before = thread_count();
  obs::testing::ManualClock clock;
  call(clock, "slow", 1s);
  obs::set_limits({.trace_bytes = 0});
  obs::set_budget("slow", 1ms);
  call(clock, "slow", 1s);
  CHECK(thread_count() == before);
  obs::set_limits({});
  while (!incident_thread_runs()) std::this_thread::yield();
}

HOST_CASE(TraceThreadLetsAProcessEndByPthreadExit) {
  if (sanitized) std::exit(skipped);
  CHECK(in_child([] {
          obs::set_budget("slow", 1ms);
          { OBS_PHASE("slow"); }
          pthread_exit(nullptr);
        }) == 0);
}

HOST_CASE(TraceThreadThatCannotStartIsAProblem) {
  OBS_PHASE("first");
  pthread_attr_t impossible;
  pthread_attr_init(&impossible);
  pthread_attr_setstacksize(&impossible, std::size_t{1} << 60U);
  pthread_setattr_default_np(&impossible);
  pthread_attr_destroy(&impossible);
  obs::set_budget("slow", 1ms);
  CHECK(problems_of("thread_failed") > 0);
}

}  // namespace

int main(int argc, char** argv) { return run_case(argc, argv); }
