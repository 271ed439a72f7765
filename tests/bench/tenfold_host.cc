// The program that tests/bench/tenfold measures. The manual clock gives it long calls in no time.
//
//   tenfold_host full_trace SCALE FILE    fills a trace of SCALE times the default size, and prints the CPU seconds
//                                         that its report took
//   tenfold_host short_calls SCALE FILE   the same, but fills only the ring of the shortest calls
//   tenfold_host paths COUNT FILE...      records so many paths, afresh for each file
#include <observatory/observatory.h>
#include <observatory/testing.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <random>
#include <span>
#include <string>
#include <string_view>

namespace {

using namespace std::chrono_literals;
using observatory::testing::ManualClock;

void write_or_exit(const char* path) {
  if (observatory::write_report(path)) return;
  std::perror(path);
  std::exit(1);
}

/// Overfills the ring that takes calls of this duration. The largest has a third of the bytes.
void fill_ring(ManualClock& clock, std::size_t trace_bytes, std::chrono::nanoseconds duration) {
  constexpr std::size_t bytes_per_call = 40;
  for (std::size_t calls = 0; calls < trace_bytes / 3 / bytes_per_call; calls += 2) {
    OBS_PHASE("request");
    clock.advance(1234ns);
    OBS_PHASE("write");
    clock.advance(duration);
  }
}

/// Each of `paths` / 10 phases has nine children. Every call takes 100 us, give or take 3%.
void record_paths(ManualClock& clock, std::size_t paths, std::minstd_rand& random) {
  std::uniform_int_distribution<int> duration_ns(97'000, 103'000);
  for (std::size_t group = 0; group < paths / 10; ++group) {
    const observatory::Phase parent("pass " + std::to_string(group));
    clock.advance(std::chrono::nanoseconds(duration_ns(random)));
    for (int step = 0; step < 9; ++step) {
      const observatory::Phase child("step " + std::to_string(group) + '.' + std::to_string(step));
      clock.advance(std::chrono::nanoseconds(duration_ns(random)));
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 4) return 2;
  const std::string_view mode = argv[1];
  const std::size_t size = std::stoul(argv[2]);
  ManualClock clock;
  if (mode == "paths") {
    observatory::set_limits({.paths = 2 * size});
    std::minstd_rand random;
    for (const char* file : std::span(argv + 3, argv + argc)) {
      observatory::reset();
      record_paths(clock, size, random);
      write_or_exit(file);
    }
    return 0;
  }
  const std::size_t trace_bytes = observatory::Limits().trace_bytes * size;
  observatory::set_limits({.trace_bytes = trace_bytes});
  if (mode == "full_trace") {
    for (const auto duration : {1000ms, 100ms, 10ms, 1ms}) fill_ring(clock, trace_bytes, duration);
  }
  fill_ring(clock, trace_bytes, 50us);
  const std::clock_t start = std::clock();
  write_or_exit(argv[3]);
  std::printf("%.4f\n", static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
}
