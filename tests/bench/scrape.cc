// The body of /metrics for 100,000 series, and what it does to a writer, beside prometheus-cpp's own.
#include <observatory/observatory.h>
#include <prometheus/counter.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "scale.h"

namespace {

constexpr int scraped_families = 10;
constexpr int series_per_family = 10'000;

long waits_so_far() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

struct Contender {
  std::string key;
  std::function<std::string()> scrape;
  std::function<void(int family, int series)> look_up_and_add;
};

/// A wait is the writer giving up the processor of its own accord, which only a lock makes it do.
void write_during_scrape(const Contender& side) {
  std::atomic<int> stage = 0;
  double longest_ms = 0;
  long waits = 0;
  std::thread writer([&] {
    for (int family = 0; family < scraped_families; ++family) side.look_up_and_add(family, 0);
    const long before = waits_so_far();
    stage = 1;
    for (int i = 0; stage != 2; ++i) {
      longest_ms = std::max(longest_ms, milliseconds_of([&] { side.look_up_and_add(i % scraped_families, 0); }));
    }
    waits = waits_so_far() - before;
  });
  while (stage != 1) std::this_thread::yield();
  side.scrape();
  stage = 2;
  writer.join();
  sample(side.key + "stall_ms", longest_ms);
  sample(side.key + "waits", static_cast<double>(waits));
}

void measure_scrape(const Contender& side) {
  std::string body;
  sample(side.key + "scrape_ms", milliseconds_of([&] { body = side.scrape(); }));
  int series = 0;
  for (std::size_t at = body.find("{route="); at != std::string::npos; at = body.find("{route=", at + 1)) ++series;
  require(series == scraped_families * series_per_family, "the number of series");
  sample(side.key + "scrape_mib", static_cast<double>(heap_use_of(side.scrape).peak_bytes) / (1 << 20));
  write_during_scrape(side);
}

}  // namespace

void scrape_beside_peer() {
  prometheus::Registry registry;
  std::vector<observatory::Family<observatory::Counter>> ours;
  std::vector<prometheus::Family<prometheus::Counter>*> theirs;
  for (int i = 0; i < scraped_families; ++i) {
    const std::string name = "requests_" + std::to_string(i) + "_total";
    ours.emplace_back(name, "Requests.", std::vector<std::string>{"route", "user"});
    theirs.push_back(&prometheus::BuildCounter().Name(name).Help("Requests.").Register(registry));
  }
  const auto route = [](int series) { return "/api/" + std::to_string(series % 100); };
  const auto user = [](int series) { return std::to_string(series / 100); };
  const std::vector<Contender> sides{
      {"", [] { return body_of("/metrics"); },
       [&](int family, int series) {
         ours[family].with({route(series), user(series)}).add(series + 1);
       }},
      {"prometheus_", [&] { return prometheus::TextSerializer().Serialize(registry.Collect()); },
       [&](int family, int series) {
         theirs[family]->Add({{"route", route(series)}, {"user", user(series)}}).Increment(series + 1);
       }}};
  for (const Contender& side : sides) {
    for (int i = 0; i < scraped_families * series_per_family; ++i) {
      side.look_up_and_add(i / series_per_family, i % series_per_family);
    }
  }
  for (int round = 0; round < 9; ++round) std::ranges::for_each(sides, measure_scrape);
}
