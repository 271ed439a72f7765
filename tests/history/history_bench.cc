// What the history costs: the CPU time of the snapshot and the add() that the server makes once a second.
//
//   history_bench [PATHS_AND_SERIES]
//
// Every path and series changes in every step, and each path's calls spread over about twenty duration buckets.
#include <observatory/observatory.h>
#include <observatory/testing.h>

#include <charconv>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <random>

#include "history/history.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace {

double cpu_ms() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
}

double heap_mib() {
#ifdef __GLIBC__
  const auto heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd) / (1U << 20U);
#else
  return 0;
#endif
}

void work(int count, observatory::testing::ManualClock& clock, std::mt19937& random) {
  static const observatory::Family<observatory::Counter> hits{"hits", "", {"id"}};
  for (int group = 0; group < count / 10; ++group) {
    const observatory::Phase outer("group " + std::to_string(group));
    for (int call = 0; call < 9 * 40; ++call) {
      const observatory::Phase inner("step " + std::to_string(call % 9));
      clock.advance(std::chrono::nanoseconds(2000 + random() % 10000));
    }
  }
  for (int id = 0; id < count; ++id) hits.with({id}).add(1 + random() % 1000);
}

}  // namespace

int main(int argc, char** argv) {
  int count = 1000;
  if (argc > 1 && (std::from_chars(argv[1], argv[1] + std::strlen(argv[1]), count).ec != std::errc() || count < 10)) {
    std::fputs("usage: history_bench [PATHS_AND_SERIES, 10 or more]\n", stderr);
    return 2;
  }
  constexpr int warm_up = 600;
  constexpr int measured = 300;
  observatory::set_limits(
      {.paths = 2 * static_cast<std::size_t>(count), .series = 2 * static_cast<std::size_t>(count)});
  observatory::testing::ManualClock clock;
  std::mt19937 random(1);
  auto history = std::make_unique<observatory::server_detail::History>(std::size_t{16} << 20U);
  double all_ms = 0;
  double add_ms = 0;
  for (int second = 1; second <= warm_up + measured; ++second) {
    if (second == warm_up + 1) all_ms = add_ms = 0;
    work(count, clock, random);
    all_ms -= cpu_ms();
    {
      observatory::Snapshot now = observatory::snapshot({.since_start = true, .slowest = false});
      now.elapsed_ns = static_cast<std::uint64_t>(second) * 1'000'000'000;
      add_ms -= cpu_ms();
      history->add(now);
      add_ms += cpu_ms();
    }
    all_ms += cpu_ms();
  }
  std::printf("%d paths and %d series, with ten minutes kept already\n", count, count);
  std::printf("each second: %.2f ms, of which add() %.2f ms: %.3f%% of a core\n", all_ms / measured, add_ms / measured,
              all_ms / measured / 10);
  std::printf("%s\n", history->timeline_json(1'000'000).c_str());
  const double with_history = heap_mib();
  history.reset();
  std::printf("heap held by the history: %.2f MiB\n", with_history - heap_mib());
}
