// A host with known numbers, for the tests that drive outside programs. Usage: export_host MODE [PORT]
//
//   known    serves a small tree, runs it again on SIGUSR1, and stays in a phase past its budget
//   sampled  serves what was sampled in a phase and outside it, on the real clock
//   heap     serves a phase that has allocated 96 MiB and keeps 64
//   native   serves all of `known` and `odd`, and phases named by their one duration, with native histograms
//   ancient  serves tasks that have waited for longer than 64 bits of nanoseconds in all
//   odd      serves names, help and labels with every byte in them
//   exposer  offers the same through prometheus-cpp's Exposer, beside a registry of its own
//   gateway  pushes the same through prometheus-cpp's Gateway to the loopback PORT
#include <observatory/observatory.h>
#include <observatory/prometheus.h>
#include <observatory/server.h>
#include <observatory/testing.h>
#include <prometheus/counter.h>
#include <prometheus/exposer.h>
#include <prometheus/gateway.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/summary.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace {

using observatory::testing::ManualClock;
using std::chrono::microseconds;

void run_phase(ManualClock& clock, std::string_view name, int us) {
  const observatory::Phase phase(name);
  clock.advance(microseconds(us));
}

void compile(ManualClock& clock, int parse_us) {
  const observatory::Phase phase(observatory::Context(), "compile");
  clock.advance(microseconds(100));
  observatory::record_allocation(1000);
  {
    OBS_PHASE("parse");
    clock.advance(microseconds(parse_us));
    observatory::record_allocation(24);
    OBS_PHASE("expression");
    clock.advance(microseconds(30));
    run_phase(clock, "parse", 7);
  }
  run_phase(clock, "emit<T>(a b)", 400);
  observatory::record_free(1024);
  observatory::Task task("fetch");
  clock.advance(microseconds(5));
  OBS_PHASE("read");
  task.suspend();
  clock.advance(microseconds(60));
  task.resume();
}

void wait_for_ten_years(ManualClock& clock) {
  std::deque<observatory::Task> tasks;
  for (int i = 0; i < 100; ++i) tasks.emplace_back("connection").suspend();
  clock.advance(std::chrono::hours(24 * 3650));
}

bool has_samples(bool in_phase) {
  const observatory::Snapshot now = observatory::snapshot();
  const auto& functions = in_phase ? now.phases.at(0).functions : now.outside_functions;
  const auto has_burn = [](const auto& again, const std::vector<observatory::FunctionStats>& list) -> bool {
    return std::ranges::any_of(list, [&](const auto& one) {
      return one.name.find("burn") != std::string::npos || again(again, one.children);
    });
  };
  return has_burn(has_burn, functions);
}

[[gnu::noinline]] void burn() {
  std::atomic<unsigned> rounds = 0;
  while (++rounds < 5'000'000) {
  }
}

void compute_until_sampled() {
  observatory::set_profiling({.cpu = true, .functions = true});
  {
    OBS_PHASE("work");
    while (!has_samples(true)) burn();
  }
  while (!has_samples(false)) burn();
  observatory::set_profiling({});
}

[[gnu::noinline]] void* take_mebibytes(std::size_t count) {
  void* volatile block = std::malloc(count << 20U);
  return block;
}

/// A block this large is always sampled, and stands for itself alone.
void hold_some_heap() {
  observatory::set_profiling({.heap = true});
  OBS_PHASE("cache");
  std::free(take_mebibytes(32));
  [[maybe_unused]] static void* const kept = take_mebibytes(64);
}

void record_every_byte(ManualClock& clock) {
  using observatory::Family;
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) {
    const std::string odd(1, static_cast<char>(byte));
    Family<observatory::Counter>("c" + std::to_string(byte + 1000) + odd, odd, {odd}).with({odd}).add();
    Family<observatory::Gauge>("any_value", "", {"value"}).with({odd}).add(1);
    bytes += odd;
    if (bytes.size() < 16) continue;
    // A histogram has many lines, so these take the bytes sixteen at a time.
    Family<observatory::Histogram>("_" + std::to_string(byte) + bytes, bytes + "\\", {"le", "__" + bytes}, {1})
        .with({bytes, ""})
        .observe(1);
    const observatory::Phase outer(bytes);
    run_phase(clock, "inner", 1);
    bytes.clear();
  }
  observatory::Gauge("", "").set(1);
  observatory::Counter("two.ways").add(1);
  observatory::Counter("two_ways").add(2);
  Family<observatory::Gauge>("quoted", "", {"text"}).with({"a\\n\n\"é\"}"}).set(1);
}

std::shared_ptr<prometheus::Registry> own_registry() {
  auto registry = std::make_shared<prometheus::Registry>();
  prometheus::BuildCounter().Name("legacy_total").Help("Of the host.").Register(*registry).Add({}).Increment(5);
  return registry;
}

void record_for_native_histograms(ManualClock& clock, prometheus::Registry& registry) {
  observatory::set_budget("parse", microseconds(500));
  compile(clock, 200);
  record_every_byte(clock);
  const auto run = [&clock](std::int64_t ns) {
    const observatory::Phase phase("ns " + std::to_string(ns));
    clock.advance(std::chrono::nanoseconds(ns));
  };
  for (std::int64_t ns = 0; ns < 20; ++ns) run(ns);
  // Both ends of each of the snapshot's buckets, over one doubling.
  for (std::int64_t step = 8; step <= 16; ++step) {
    for (const int more : {0, 1}) run((step << 20U) + more);
  }
  for (const int us : {1, 1, 1, 900, 1000, 1000, 70'000}) run_phase(clock, "spread", us);
  const prometheus::Histogram::BucketBoundaries bounds{0.0005, 1};
  prometheus::BuildHistogram()
      .Name("sizes")
      .Help("A \\ and a\nline.")
      .Register(registry)
      .Add({{"a", "b"}}, bounds)
      .Observe(0.5);
  const prometheus::Summary::Quantiles quantiles{{0.5, 0.01}};
  prometheus::BuildSummary().Name("waits").Register(registry).Add({}, quantiles, std::chrono::hours(1)).Observe(3);
}

void announce(int port) {
  std::printf("Serving http://127.0.0.1:%d/stats\n", port);
  std::fflush(stdout);
}

int next_signal(const sigset_t& signals) {
  int signal = 0;
  sigwait(&signals, &signal);
  return signal;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "";
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  if (mode == "sampled" || mode == "heap") {
    mode == "heap" ? hold_some_heap() : compute_until_sampled();
    const observatory::Server server = observatory::serve({.host = "127.0.0.1", .port = 0, .token = ""});
    announce(server.port());
    next_signal(signals);
    return 0;
  }

  ManualClock clock;
  const auto registry = own_registry();
  const auto ours = observatory::make_collectable();
  if (mode == "known") {
    compile(clock, 200);
    observatory::Counter("refused").add(-1);
  } else if (mode == "native") {
    record_for_native_histograms(clock, *registry);
  } else if (mode == "ancient") {
    wait_for_ten_years(clock);
  } else {
    record_every_byte(clock);
  }

  if (mode == "gateway" && argc == 3) {
    prometheus::Gateway gateway("127.0.0.1", argv[2], "host");
    gateway.RegisterCollectable(registry);
    gateway.RegisterCollectable(ours);
    return gateway.Push() == 200 ? 0 : 1;
  }
  if (mode == "exposer") {
    prometheus::Exposer exposer("127.0.0.1:0");
    exposer.RegisterCollectable(registry);
    exposer.RegisterCollectable(ours);
    announce(exposer.GetListeningPorts().at(0));
    next_signal(signals);
    return 0;
  }

  observatory::set_budget("hang", microseconds(10));
  OBS_PHASE("hang");
  clock.advance(microseconds(11));
  const observatory::Server server =
      observatory::serve({.host = "127.0.0.1",
                          .port = 0,
                          .token = "",
                          .prometheus = {.collectables = {registry}, .native_histograms = mode == "native"}});
  announce(server.port());
  while (next_signal(signals) == SIGUSR1) compile(clock, 900);
  return 0;
}
