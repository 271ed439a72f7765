// How the time and memory of a snapshot and of its two exports grow. Each figure is per series, path or thread.
#include <observatory/observatory.h>
#include <observatory/server.h>

#include <latch>
#include <thread>

#include "scale.h"

namespace {

void measure_growth(const std::string& kind, int count) {
  observatory::ServerOptions every_path;
  every_path.prometheus.max_paths = 100'000;
  const std::vector<std::pair<std::string, std::function<void()>>> readers{
      {"snapshot", [] { require(observatory::snapshot().problems.empty(), "problems"); }},
      {"json", [] { body_of("/stats.json"); }},
      {"metrics",
       [&] { require(!handle({.target = "/metrics", .host = "localhost"}, every_path).body.empty(), "body"); }}};
  for (int round = 0; round < 9; ++round) {
    for (const auto& [name, read] : readers) {
      std::string key = kind;
      key.append("_").append(std::to_string(count)).append("_").append(name);
      sample(key + "_us", milliseconds_of(read) * 1000 / count);
      sample(key + "_bytes", static_cast<double>(heap_use_of(read).peak_bytes) / count);
    }
  }
}

void record_paths(int count) {
  for (int group = 0; group < count / 10; ++group) {
    const observatory::Phase outer("group " + std::to_string(group));
    for (int call = 0; call < 90; ++call) const observatory::Phase inner("step " + std::to_string(call % 9));
  }
}

}  // namespace

void growth_with_series(int count) {
  observatory::set_limits({.series = static_cast<std::size_t>(count)});
  const observatory::Family<observatory::Counter> family("requests", "", {"route", "user"});
  for (int i = 0; i < count; ++i) family.with({i % 100, i / 100}).add(i);
  measure_growth("series", count);
}

void growth_with_paths(int count) {
  record_paths(count);
  measure_growth("paths", count);
}

void growth_with_threads(int count) {
  std::latch recorded(count);
  std::latch measured(1);
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) {
    threads.emplace_back([&] {
      record_paths(20);
      OBS_PHASE("waiting");
      OBS_COUNT("threads");
      recorded.count_down();
      measured.wait();
    });
  }
  recorded.wait();
  measure_growth("threads", count);
  measured.count_down();
}
