// How right and how cheap set_profiling() is.
// Usage: profiling_bench split THREADS | split_cost | functions | loops | switching
#include <fcntl.h>
#include <observatory/c.h>
#include <observatory/observatory.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <latch>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "../profiling/known_mix.h"

namespace {

namespace obs = observatory;
using namespace std::chrono_literals;

double seconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

/// A chain of multiplications, whose pace the other core does not change.
[[gnu::always_inline]] inline void compute(long steps) {
  std::uint64_t word = 1;
  for (long i = 0; i < steps; ++i) {
    word *= 0x9e3779b97f4a7c15;
    asm volatile("" : "+r"(word));
  }
}

const double steps_per_us = [] {
  const double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
  compute(50'000'000);
  return 50 / (seconds_on(CLOCK_THREAD_CPUTIME_ID) - start);
}();

[[gnu::always_inline]] inline void compute_us(double us) { compute(static_cast<long>(us * steps_per_us)); }

void write_and_sync() {
  thread_local std::FILE* const file = std::tmpfile();
  static constexpr std::array<char, 16384> block{};
  if (pwrite(fileno(file), block.data(), block.size(), 0) < 0 || fdatasync(fileno(file)) != 0) std::abort();
}

void hold_a_lock() {
  static std::mutex lock;
  const std::lock_guard held(lock);
  compute_us(30);
}

void tiny_phases() {
  for (int i = 0; i < 2000; ++i) {
    OBS_PHASE("tiny");
  }
}

struct Step {
  const char* name;
  int repeats;
  void (*work)();
  std::atomic<double> cpu_seconds = 0;
};

double computing_ns(const obs::PhaseStats& phase) {
  double ns = phase.computing_ns;
  for (const obs::PhaseStats& child : phase.children) ns += computing_ns(child);
  return ns;
}

/// Beside the CPU clock, read at both ends of each call in the same run.
void split(int thread_count) {
  std::array<Step, 6> steps{{{"compute", 1, [] { compute_us(300); }},
                             {"sleep", 1, [] { std::this_thread::sleep_for(200us); }},
                             {"brief", 5, [] { compute_us(20); }},
                             {"lock", 10, hold_a_lock},
                             {"file", 1, write_and_sync},
                             {"tiny ones", 1, tiny_phases}}};
  // The phase also has the first half of the first read and the second half of the second.
  const double first_read = seconds_on(CLOCK_THREAD_CPUTIME_ID);
  for (int i = 1; i < 10'000; ++i) seconds_on(CLOCK_THREAD_CPUTIME_ID);
  const double read_seconds = (seconds_on(CLOCK_THREAD_CPUTIME_ID) - first_read) / 10'000;
  obs::set_profiling({.cpu = true});
  const double end = seconds_on(CLOCK_MONOTONIC) + 5;
  const auto run = [&] {
    while (seconds_on(CLOCK_MONOTONIC) < end) {
      for (Step& step : steps) {
        for (int i = 0; i < step.repeats; ++i) {
          const obs::Phase phase(step.name);
          const double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
          step.work();
          step.cpu_seconds += seconds_on(CLOCK_THREAD_CPUTIME_ID) - start + read_seconds;
        }
      }
    }
  };
  std::vector<std::thread> threads(static_cast<std::size_t>(thread_count));
  for (std::thread& thread : threads) thread = std::thread(run);
  for (std::thread& thread : threads) thread.join();
  const obs::Snapshot now = obs::snapshot();
  double worst = 0;
  for (const Step& step : steps) {
    const obs::PhaseStats& phase = *now.find_phase({step.name});
    const double points = 100 * (computing_ns(phase) - step.cpu_seconds * 1e9) / static_cast<double>(phase.total_ns);
    worst = std::max(worst, std::abs(points));
  }
  const bool crowded = thread_count > static_cast<int>(std::thread::hardware_concurrency());
  std::printf("split_%spoints_off %f\n", crowded ? "crowded_" : "", worst);
}

/// The median, over pairs of runs, of the time with `profiling` on over the time without.
double slowdown(obs::Profiling profiling, clockid_t clock, int pairs, const std::function<void()>& work) {
  std::vector<double> ratios;
  for (int pair = 0; pair < pairs; ++pair) {
    std::array<double, 2> seconds{};
    for (const int on : {pair % 2, 1 - pair % 2}) {
      obs::set_profiling(on != 0 ? profiling : obs::Profiling{});
      const double start = seconds_on(clock);
      work();
      seconds.at(static_cast<std::size_t>(on)) = seconds_on(clock) - start;
    }
    ratios.push_back(seconds[1] / seconds[0]);
  }
  std::ranges::sort(ratios);
  return ratios[ratios.size() / 2];
}

/// The costliest lengths are those just past where the library starts to do more.
void split_cost() {
  while (obs::snapshot().elapsed_ns < 100'000'000) tiny_phases();
  std::printf("split_short_cost %f\n", slowdown({.cpu = true}, CLOCK_MONOTONIC, 1001, tiny_phases));
  double worst = 0;
  for (const double us : {3, 7, 20, 52, 200}) {
    worst = std::max(worst, slowdown({.cpu = true}, CLOCK_MONOTONIC, 21, [us] {
                       for (int i = 0; i < 100'000 / us; ++i) {
                         OBS_PHASE("compute");
                         compute_us(us);
                       }
                     }));
  }
  for (const auto length : {1us, 1000us}) {
    worst = std::max(worst, slowdown({.cpu = true}, CLOCK_MONOTONIC, 41, [length] {
                       for (auto left = 30'000us; left > 0us; left -= length + 60us) {
                         OBS_PHASE("sleep");
                         std::this_thread::sleep_for(length);
                       }
                     }));
  }
  std::printf("split_worst_cost %f\n", worst);
}

template <int percent>
[[gnu::noinline]] void share() {
  compute_us(percent * 7.3);
}

void known_mix(int rounds) {
  OBS_PHASE("mix");
  for (int i = 0; i < rounds; ++i) share<50>(), share<30>(), share<15>(), share<5>();
}

void functions() {
  obs::set_profiling({.functions = true});
  known_mix(13'700);
  const obs::Snapshot now = obs::snapshot();
  const obs::FunctionStats& opener = now.find_phase({"mix"})->functions.at(0);
  double worst = 0;
  for (const int percent : {50, 30, 15, 5}) {
    double ns = 0;
    for (const obs::FunctionStats& function : opener.children) {
      const bool matches = function.name.find("share<" + std::to_string(percent) + '>') != std::string::npos;
      ns += matches ? static_cast<double>(function.cpu_ns) : 0;
    }
    worst = std::max(worst, std::abs(100 * ns / static_cast<double>(opener.cpu_ns) - percent));
  }
  std::printf("functions_points_off %f\n", worst);
  std::printf("functions_cost %f\n",
              slowdown({.functions = true}, CLOCK_PROCESS_CPUTIME_ID, 21, [] { known_mix(700); }));
}

double ns_under(const std::vector<obs::FunctionStats>& functions, std::string_view text) {
  double sum = 0;
  for (const obs::FunctionStats& function : functions) {
    const bool matches = function.name.find(text) != std::string::npos;
    sum += matches ? static_cast<double>(function.cpu_ns) : ns_under(function.children, text);
  }
  return sum;
}

/// Three functions in a loop at a fixed rate, over 2,000 samples, beside the thread's CPU clock.
void loops() {
  obs::set_profiling({.cpu = true, .functions = true, .samples_per_second = 1000});
  mix::run(100ms);
  for (const bool with_system_calls : {false, true}) {
    const std::array names{"step<0>", with_system_calls ? "call_system" : "step<1>", "step<2>"};
    double worst = 0;
    double worst_with_unplaced = 0;
    for (const int hz : {50, 60, 100, 250, 1000}) {
      obs::reset();
      const std::array<double, 3> true_ms = mix::run_frames(hz, 2000ms, with_system_calls);
      const obs::Snapshot now = obs::snapshot();
      const std::vector<obs::FunctionStats>& sampled = now.find_phase({"frame"})->functions;
      for (std::size_t i = 0; i < names.size(); ++i) {
        const double error = ns_under(sampled, names.at(i)) / ns_under(sampled, "") -
                             true_ms.at(i) / (true_ms[0] + true_ms[1] + true_ms[2]);
        const double unplaced = i == 1 ? ns_under(sampled, "(in the kernel)") / ns_under(sampled, "") : 0;
        worst = std::max(worst, 100 * std::abs(error));
        worst_with_unplaced = std::max(worst_with_unplaced, 100 * std::abs(error + unplaced));
      }
    }
    std::printf("loops_%spoints_off %f\n", with_system_calls ? "system_" : "", worst);
    if (with_system_calls) std::printf("loops_unplaced_points_off %f\n", worst_with_unplaced);
  }
}

/// The longest turn of a loop of short phases, while another thread sets `words` and takes them back 50 times.
double longest_pause_ms(const char* words) {
  std::atomic<bool> done = false;
  std::thread switcher([&] {
    for (int i = 0; i < 100; ++i) {
      std::this_thread::sleep_for(30ms);
      obs_set_profile(i % 2 == 0 ? words : "");
    }
    std::this_thread::sleep_for(30ms);
    done = true;
  });
  double longest = 0;
  for (double last = seconds_on(CLOCK_MONOTONIC); !done;) {
    OBS_PHASE("turn");
    compute_us(2);
    const double now = seconds_on(CLOCK_MONOTONIC);
    longest = std::max(longest, now - std::exchange(last, now));
  }
  switcher.join();
  return longest * 1e3;
}

/// From the process's first switch on, beside 100 threads that wait in a phase.
void switching() {
  std::latch end(1);
  std::vector<std::jthread> waiting;
  waiting.reserve(100);
  while (waiting.size() < 100) {
    waiting.emplace_back([&end] {
      OBS_PHASE("wait");
      end.wait();
    });
  }
  while (obs::snapshot().elapsed_ns < 100'000'000) tiny_phases();
  std::printf("switching_nothing_ms %f\n", longest_pause_ms(""));
  std::printf("switching_pause_ms %f\n", longest_pause_ms("all"));
  end.count_down();
}

}  // namespace

int main(int argc, char** argv) {
  const std::string name = argc > 1 ? argv[1] : "";
  if (name == "split" && argc == 3) {
    split(std::stoi(argv[2]));
  } else if (name == "split_cost") {
    split_cost();
  } else if (name == "functions") {
    functions();
  } else if (name == "loops") {
    loops();
  } else if (name == "switching") {
    switching();
  } else {
    std::fputs("Usage: profiling_bench split THREADS | split_cost | functions | loops | switching\n", stderr);
    return 2;
  }
  return 0;
}
