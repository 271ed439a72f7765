#include "known_mix.h"

#include <fcntl.h>
#include <observatory/macros.h>
#include <unistd.h>

#include <cstddef>
#include <cstdlib>

#include "cpu_time.h"

namespace mix {

using std::chrono::milliseconds;

const unsigned line_of_heavy = __LINE__ + 1;
[[gnu::noinline]] void heavy(milliseconds length) { compute_for(length); }

[[gnu::always_inline]] inline void inlined(milliseconds length) { compute_for(length); }

[[gnu::noinline]] void light(milliseconds length) { inlined(length); }

void run(milliseconds part) {
  OBS_PHASE("mix");
  heavy(3 * part);
  light(part);
}

[[gnu::always_inline]] inline void opener(milliseconds length) {
  OBS_PHASE("inner");
  heavy(length);
}

template <class... Types>
struct Table {
  [[gnu::noinline]] static void store(milliseconds length, Table* /*other*/) { compute_for(length); }
};

void run_long_name(milliseconds length) {
  using Row = Table<milliseconds, milliseconds, milliseconds, milliseconds>;
  OBS_PHASE("long");
  Table<Row, Row, Row>::store(length, nullptr);
}

void run_inlined_opener(milliseconds length) { opener(length); }

[[gnu::noinline]] void descend_again(int depth, milliseconds length) {
  descend(depth, length);
  asm volatile("");
}

[[gnu::noinline]] void descend(int depth, milliseconds length) {
  depth == 0 ? heavy(length) : descend_again(depth - 1, length);
  asm volatile("");
}

template <int which>
[[gnu::noinline]] void step(std::int64_t steps) {
  for (std::int64_t i = 0; i < steps; ++i) asm volatile("" : : "r"(which));
}

/// Nearly all of it is in the kernel.
[[gnu::noinline]] void call_system(std::int64_t calls) {
  static const int file = open("/dev/urandom", O_RDONLY | O_CLOEXEC);
  static std::array<char, 4096> bytes;
  for (std::int64_t i = 0; i < calls; ++i) {
    if (read(file, bytes.data(), bytes.size()) != static_cast<ssize_t>(bytes.size())) std::abort();
  }
}

std::array<double, 3> run_frames(int hz, milliseconds length, bool with_system_calls) {
  const std::chrono::nanoseconds period(1'000'000'000 / hz);
  const std::array<void (*)(std::int64_t), 3> parts{step<0>, with_system_calls ? call_system : step<1>, step<2>};
  std::array<std::int64_t, 3> counts{};
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::int64_t tried = parts.at(i) == call_system ? 1'000 : 20'000'000;
    const std::chrono::nanoseconds start = thread_cpu_time();
    parts.at(i)(tried);
    counts.at(i) = 1 + tried * period / 8 / (thread_cpu_time() - start);
  }
  std::array<double, 3> true_ms{};
  for (auto next = read_clock(CLOCK_MONOTONIC); true_ms[0] + true_ms[1] + true_ms[2] < double(length.count());) {
    {
      OBS_PHASE("frame");
      std::chrono::nanoseconds last = thread_cpu_time();
      for (std::size_t i = 0; i < parts.size(); ++i) {
        parts.at(i)(counts.at(i));
        const std::chrono::nanoseconds now = thread_cpu_time();
        true_ms.at(i) += std::chrono::duration<double, std::milli>(now - last).count();
        last = now;
      }
    }
    next += period;
    const timespec until{next.count() / 1'000'000'000, next.count() % 1'000'000'000};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, nullptr);
  }
  return true_ms;
}

template <int kind>
[[gnu::noinline]] void evaluate(int depth) {
  static constexpr std::array<void (*)(int), 6> kinds{evaluate<0>, evaluate<1>, evaluate<2>,
                                                      evaluate<3>, evaluate<4>, evaluate<5>};
  static std::uint32_t seed = kind;
  seed = seed * 1'664'525 + 1'013'904'223;
  depth == 0 ? step<0>(100'000) : kinds.at((seed >> 16) % kinds.size())(depth - 1);
  asm volatile("");
}

void run_random_stacks(milliseconds length) {
  OBS_PHASE("evaluate");
  for (const auto end = thread_cpu_time() + length; thread_cpu_time() < end;) {
    for (int i = 0; i < 200; ++i) evaluate<0>(40);
  }
}

}  // namespace mix
