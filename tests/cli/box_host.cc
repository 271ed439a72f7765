// Programs that end badly, for the tests of the black box: box_host CASE [ARGUMENT...]
#include <observatory/c.h>
#include <observatory/observatory.h>
#include <observatory/testing.h>

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <latch>
#include <map>
#include <span>
#include <string>
#include <thread>

#include "busy_lanes.h"

namespace {

namespace obs = observatory;
using std::chrono::microseconds;
using Arguments = std::span<char*>;

[[noreturn]] void die(int signal) {
  prctl(PR_SET_DUMPABLE, 0);
  raise(signal);
  std::abort();
}

void say(const char* line) {
  std::puts(line);
  std::fflush(stdout);
}

void print_phases_and_die(int signal) {
  if (!obs::write_open_phases(STDERR_FILENO) || obs_write_open_phases(-1) != 0) _exit(1);
  std::signal(signal, SIG_DFL);
  raise(signal);
}

/// After three healthy requests. With an argument, it has a crash handler.
void crash(Arguments arguments) {
  static std::latch is_waiting(1);
  std::thread([] {
    obs::set_thread_name("flusher");
    OBS_PHASE("flush");
    is_waiting.count_down();
    for (;;) pause();
  }).detach();
  is_waiting.wait();
  if (!arguments.empty()) std::signal(SIGSEGV, print_phases_and_die);
  for (int number = 1;; ++number) {
    const obs::Capture request("request", "GET /<img>\033/" + std::to_string(number));
    OBS_PHASE("decode");
    if (number == 4) die(SIGSEGV);
    std::this_thread::sleep_for(microseconds(200));
  }
}

void record_each_kind(obs::testing::ManualClock& clock, const char* file) {
  static const obs::Family<obs::Counter> replies("replies", "By status", {"status"});
  static const obs::Histogram sizes("sizes", "Of requests", {10, 100});
  const obs::Capture compile("compile", file);
  for (int i = 1; i <= 3; ++i) {
    OBS_PHASE("parse");
    OBS_PHASE_COUNT("tokens", 7);
    obs::record_allocation(64);
    obs::record_free(16);
    replies.with({i == 3 ? 500 : 200}).add(1.5);
    sizes.observe(i * 40);
    clock.advance(microseconds(100 * i));
  }
  clock.advance(microseconds(60));
}

/// Writes a dump to the first argument and is killed at that same moment. With a second, there has been a reset().
void twin(Arguments arguments) {
  obs::testing::ManualClock clock;
  obs::set_label("sample");
  obs::set_budget("parse", microseconds(250));
  obs::Gauge("depth", "Of the queue").set(12);
  record_each_kind(clock, "a.c");
  if (arguments.size() > 1) obs::reset();
  std::thread([&] { record_each_kind(clock, "b.c"); }).join();
  {
    obs::Task task("task");
    clock.advance(microseconds(70));
    task.suspend();
    clock.advance(microseconds(500));
    task.resume();
  }
  const obs::Capture link("link", "a.out");
  OBS_PHASE("relocate");
  clock.advance(microseconds(900));
  { OBS_PHASE("last"); }
  if (obs::write_report(arguments[0])) die(SIGKILL);
}

void descend(std::uint64_t depth) {
  const obs::Phase phase(depth % 3 == 0 ? "deeper" : "deep");
  if (depth != 0) descend(depth - 1);
}

/// It keeps meeting new paths, depths and series.
void take_turn(std::size_t lane, std::atomic<std::uint64_t>& turns) {
  static const obs::Family<obs::Counter> counted("turns", "", {"lane", "group"});
  const std::uint64_t turn = turns;
  {
    const obs::Capture outer(busy_lanes::name(lane), busy_lanes::detail(turn));
    counted.with({lane, turn / 16 % 50}).add();
    OBS_PHASE_COUNT("charged");
    const obs::Phase inner(std::to_string(turn / 8 % 40));
    if (turn % 16 == 0) descend(turn / 4 % 40);
  }
  ++turns;
}

/// Its arguments: the descriptor of its own counts, and after how many microseconds it is killed.
void busy(Arguments arguments) {
  auto& turns = *static_cast<busy_lanes::Turns*>(
      mmap(nullptr, sizeof(busy_lanes::Turns), PROT_READ | PROT_WRITE, MAP_SHARED, std::stoi(arguments[0]), 0));
  // A timer of the kernel's strikes at any instruction, and on time however busy the machine is.
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = SIGKILL;
  timer_t timer{};
  const itimerspec when{{}, {0, std::stol(arguments[1]) * 1000 + 1}};
  if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0) return;
  std::latch have_started(2);
  const auto run_lane = [&](std::size_t lane) {
    have_started.count_down();
    for (;; std::this_thread::yield()) take_turn(lane, turns[lane]);
  };
  std::thread(run_lane, 1).detach();
  std::thread([&] {
    have_started.count_down();
    for (;;) std::thread([&] { take_turn(2, turns[2]); }).join();
  }).detach();
  have_started.wait();
  if (timer_settime(timer, 0, &when, nullptr) != 0) _exit(1);
  for (;;) take_turn(0, turns[0]);
}

void take_step(const std::string& step);

/// Each line of its input is a step for a worker, which has served one request.
void prefork(Arguments /*arguments*/) {
  OBS_PHASE("listen");
  say("listening");
  for (std::array<char, 32> line{}; std::scanf("%31s", line.data()) == 1; say("done")) {
    if (fork() == 0) {
      take_step("request");
      take_step(line.data());
      std::exit(0);
    }
    wait(nullptr);
  }
}

void take_step(const std::string& step) {
  const std::map<std::string, void (*)()> special{
      {"kill", [] { die(SIGKILL); }},
      {"_exit", [] { _exit(0); }},
      {"exit", [] { std::exit(0); }},
      {"exec", [] { execlp("true", "true", nullptr); }},
      {"fork", [] { fork() == 0 ? void() : (wait(nullptr), die(SIGKILL)); }},
      {"nobody", [] { setgid(65534) == 0 && setuid(65534) == 0 ? void() : _exit(1); }},
      {"handler", [] { std::signal(SIGUSR1, std::exit), std::raise(SIGUSR1); }},
      {"wait", [] { say("waiting"), std::getchar(); }},
      {"threads",
       [] { say(std::to_string(std::distance(std::filesystem::directory_iterator("/proc/self/task"), {})).c_str()); }},
      {"grow",
       [] {
         for (int i = 0; i < 2000; ++i) const obs::Phase phase(std::to_string(i));
       }},
      {"problems", [] {
         for (const obs::Problem& problem : obs::snapshot().problems) say(problem.message.c_str());
       }}};
  if (special.contains(step)) return special.at(step)();
  const obs::Phase phase(step);
  OBS_COUNT("steps");
}

/// Each argument is one of the special steps, or a phase to record.
void steps(Arguments arguments) {
  for (const char* step : arguments) take_step(step);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)(Arguments)> cases{
      {"crash", crash}, {"twin", twin}, {"busy", busy}, {"prefork", prefork}, {"steps", steps}};
  if (argc < 2 || !cases.contains(argv[1])) return 2;
  alarm(120);
  cases.at(argv[1])({argv + 2, argv + argc});
}
