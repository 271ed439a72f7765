// What a counter, a histogram and a look-up by labels cost, beside prometheus-cpp's.
#include <benchmark/benchmark.h>
#include <observatory/observatory.h>
#include <prometheus/counter.h>
#include <prometheus/family.h>
#include <prometheus/histogram.h>
#include <sched.h>

#include <array>
#include <random>
#include <string>

namespace {

using observatory::Counter;
using observatory::Family;
using observatory::Histogram;

/// Keeps a thread on a processor of its own. In a short run, two new threads may otherwise share one and never meet.
class Pinned {
 public:
  explicit Pinned(int index) {
    sched_getaffinity(0, sizeof allowed_, &allowed_);
    for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
      if (!CPU_ISSET(cpu, &allowed_) || index-- != 0) continue;
      cpu_set_t one{};
      CPU_SET(cpu, &one);
      sched_setaffinity(0, sizeof one, &one);
    }
  }
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;
  ~Pinned() { sched_setaffinity(0, sizeof allowed_, &allowed_); }

 private:
  cpu_set_t allowed_{};
};

/// Times `work(round)` on each of the benchmark's threads, and checks that the metric rose by one for each round.
template <class Work>
void time_metric(benchmark::State& state, std::string_view name, Work work) {
  const auto total = [&] {
    const observatory::Snapshot now = observatory::snapshot();
    std::uint64_t sum = 0;
    if (const observatory::Metric* metric = now.find_metric(name)) {
      for (const observatory::Series& series : metric->series) sum += series.count;
    }
    return sum;
  };
  const Pinned pinned(state.thread_index());
  // The loop starts and ends at a barrier.
  const std::uint64_t before = total();
  std::size_t rounds = 0;
  for ([[maybe_unused]] auto round : state) {
    work(rounds++);
    benchmark::ClobberMemory();
  }
  if (!name.empty() && total() - before != rounds * static_cast<std::size_t>(state.threads())) {
    state.SkipWithError("records were lost");
  }
}

template <class Work>
void time_peer(benchmark::State& state, Work work) {
  time_metric(state, "", work);
}

void counter_add(benchmark::State& state) {
  time_metric(state, "adds", [](std::size_t /*round*/) { OBS_COUNT("adds"); });
}
BENCHMARK(counter_add)->Threads(1)->Threads(2)->UseRealTime();

void counter_in_phase(benchmark::State& state) {
  OBS_PHASE("counting");
  time_metric(state, "tokens", [](std::size_t /*round*/) { OBS_PHASE_COUNT("tokens"); });
}
BENCHMARK(counter_in_phase)->Threads(1)->UseRealTime();

void prometheus_counter_add(benchmark::State& state) {
  static prometheus::Counter counter;
  time_peer(state, [](std::size_t /*round*/) { counter.Increment(); });
}
BENCHMARK(prometheus_counter_add)->Threads(1)->Threads(2)->UseRealTime();

const std::vector<double> bounds{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20};

// More than a branch predictor can learn.
const std::vector<double> values = [] {
  std::mt19937_64 random(1);
  std::vector<double> made(1U << 16U);
  for (double& value : made) value = std::uniform_real_distribution(0.0, 21.0)(random);
  return made;
}();

void histogram_observe(benchmark::State& state) {
  const Histogram histogram("sizes", "", bounds);
  time_metric(state, "sizes", [&](std::size_t round) { histogram.observe(values[round % (1U << 16U)]); });
}
BENCHMARK(histogram_observe)->Threads(1)->Threads(2)->UseRealTime();

void prometheus_histogram_observe(benchmark::State& state) {
  static prometheus::Histogram histogram(bounds);
  time_peer(state, [](std::size_t round) { histogram.Observe(values[round % (1U << 16U)]); });
}
BENCHMARK(prometheus_histogram_observe)->Threads(1)->Threads(2)->UseRealTime();

const std::array<std::string, 4> methods{"GET", "POST", "PUT", "DELETE"};
const std::array<std::string, 4> codes{"200", "204", "404", "500"};

void labels_and_add(benchmark::State& state) {
  const Family<Counter> family("requests", "", {"method", "code"});
  time_metric(state, "requests", [&](std::size_t round) {
    family.with({methods[round % 4], codes[round / 4 % 4]}).add();
  });
}
BENCHMARK(labels_and_add)->Threads(1)->Threads(2)->UseRealTime();

void prometheus_labels_and_add(benchmark::State& state) {
  static prometheus::Family<prometheus::Counter> family("requests", "", {});
  time_peer(state, [](std::size_t round) {
    family.Add({{"method", methods[round % 4]}, {"code", codes[round / 4 % 4]}}).Increment();
  });
}
BENCHMARK(prometheus_labels_and_add)->Threads(1)->Threads(2)->UseRealTime();

}  // namespace
