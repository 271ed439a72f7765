// What the library's own threads cost while the host's threads, which have all recorded, do nothing.
//
//   idle_bench sampled|server inside|outside THREADS [PATHS]
//
// Each thread records PATHS paths (3 unless given) and a count, and then blocks inside a phase or outside every phase.
// It prints the process's CPU time as a percentage of one core, once for each of five windows.
#include <observatory/observatory.h>
#include <observatory/server.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <latch>
#include <string>
#include <thread>
#include <vector>

namespace {

using Seconds = std::chrono::duration<double>;

constexpr int windows = 5;
constexpr Seconds window{2};

void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "idle_bench: wrong result: %s\n", what);
  std::_Exit(1);
}

double seconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

void record_paths(int count) {
  OBS_PHASE("request");
  OBS_COUNT("requests");
  for (int step = 1; step < count; ++step) const observatory::Phase inner("step " + std::to_string(step));
}

/// The time that all threads have spent where they block.
double idle_seconds(bool inside) {
  const observatory::Snapshot now = observatory::snapshot();
  require(now.problems.empty(), "problems");
  std::uint64_t ns = inside ? 0 : now.outside_ns;
  for (const observatory::PhaseStats& phase : now.phases) ns += phase.name == "waiting" ? phase.self_ns : 0;
  return static_cast<double>(ns) / 1e9;
}

void measure(const std::string& key, bool inside, int threads) {
  std::this_thread::sleep_for(window);
  const double outer_start = seconds_on(CLOCK_MONOTONIC);
  const double idle_before = idle_seconds(inside);
  const double start = seconds_on(CLOCK_MONOTONIC);
  for (int i = 0; i < windows; ++i) {
    const double wall = seconds_on(CLOCK_MONOTONIC);
    const double cpu = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    std::this_thread::sleep_for(window);
    std::printf("%s %.4f\n", key.c_str(),
                100 * (seconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu) / (seconds_on(CLOCK_MONOTONIC) - wall));
  }
  const double inner = seconds_on(CLOCK_MONOTONIC) - start;
  const double each = (idle_seconds(inside) - idle_before) / threads;
  const double outer = seconds_on(CLOCK_MONOTONIC) - outer_start;
  require(each > 0.99 * inner && each < 1.01 * outer, "the idle threads' time");
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() < 3 || (words[0] != "sampled" && words[0] != "server") ||
      (words[1] != "inside" && words[1] != "outside")) {
    std::fputs("Usage: idle_bench sampled|server inside|outside THREADS [PATHS]\n", stderr);
    return 2;
  }
  const bool inside = words[1] == "inside";
  const int count = std::stoi(words[2]);
  const int paths = words.size() > 3 ? std::stoi(words[3]) : 3;
  if (words[0] == "sampled") observatory::set_clock(observatory::Clock::sampled);

  std::latch recorded(count);
  std::latch measured(1);
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) {
    threads.emplace_back([&] {
      record_paths(paths);
      OBS_PHASE_IF(inside, "waiting");
      recorded.count_down();
      measured.wait();
    });
  }
  recorded.wait();
  const observatory::Server server = words[0] == "server" ? observatory::serve({.port = 0}) : observatory::Server();
  require(server.error().empty(), "serve()");
  std::string key = "idle";
  for (const std::string& word : words) key.append("_").append(word);
  measure(key + "_percent", inside, count);
  measured.count_down();
}
