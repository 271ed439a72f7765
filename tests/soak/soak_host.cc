// Serves while threads come and go. It prints its port; at SIGUSR1 it ends the churn and prints what it did, by its
// own count; at SIGTERM it exits.
#include <malloc.h>
#include <observatory/c.h>
#include <observatory/observatory.h>
#include <observatory/server.h>

#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string>
#include <thread>

namespace {

std::atomic<unsigned long> jobs{0};
std::atomic<unsigned long> items{0};

void run_job(unsigned long number) {
  static const observatory::Family<observatory::Counter> by_shard{"soak_by_shard", "Items by shard.", {"shard"}};
  static const observatory::Histogram sizes{"soak_job_items", "Items in a job.", {10, 50, 90}};
  OBS_PHASE("job");
  const unsigned long size = number % 100;
  for (unsigned long i = 0; i < size; ++i) {
    OBS_PHASE("item");
    OBS_PHASE_COUNT("soak_items", 1);
    by_shard.with({i % 16}).add(1);
  }
  sizes.observe(static_cast<double>(size));
  items += size;
}

/// A thread for each request, with the next request always waiting: more are ready to run than there are cores.
void churn(const std::stop_token& stop) {
  std::array<std::jthread, 16> threads;
  for (std::size_t oldest = 0; !stop.stop_requested(); oldest = (oldest + 1) % threads.size()) {
    if (threads[oldest].joinable()) threads[oldest].join();
    threads[oldest] = std::jthread(run_job, jobs++);
  }
}

/// The library remembers its last 16,384 samples, which at the usual rate take longer to come than the soak lasts.
void fill_recent_samples(const std::string& switches) {
  obs_set_profile((switches + ",hz=10000").c_str());
  while (std::clock() < 4 * CLOCKS_PER_SEC) run_job(jobs++);
}

/// A module's symbols are read at the first sample in it, so the high rate stays until the load has met them all.
void slow_down_sampling(const char* switches) {
  std::this_thread::sleep_for(std::chrono::seconds(25));
  obs_set_profile(switches);
}

}  // namespace

int main() {
  sigset_t orders;
  sigemptyset(&orders);
  sigaddset(&orders, SIGUSR1);
  sigaddset(&orders, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &orders, nullptr);

  // The trace, the samples and the history fill early, so that any growth after the warm-up is a leak.
  observatory::set_limits({.trace_bytes = 512 << 10});
  const char* switches = std::getenv("OBSERVATORY_PROFILE");
  if (switches != nullptr) fill_recent_samples(switches);
  const std::size_t history_bytes = (switches != nullptr ? 192U : 32U) << 10U;
  OBS_PHASE("main");
  const observatory::CallbackGauge gauge("soak_jobs", "Jobs started.", [] { return static_cast<double>(jobs); });
  const observatory::CallbackGauge heap("soak_heap_kib", "Heap in use.", [] {
    const struct mallinfo2 info = mallinfo2();
    return static_cast<double>((info.uordblks + info.hblkhd) >> 10U);
  });
  const observatory::Server server =
      observatory::serve({.host = "127.0.0.1", .port = 0, .token = "", .history_bytes = history_bytes});
  if (!server) {
    std::fprintf(stderr, "%s\n", server.error().c_str());
    return 1;
  }
  std::printf("port %d\n", server.port());
  std::fflush(stdout);

  int order = 0;
  {
    const std::array churners{std::jthread(churn), std::jthread(churn)};
    if (switches != nullptr) slow_down_sampling(switches);
    sigwait(&orders, &order);
  }
  std::printf("done %lu %lu\n", jobs.load(), items.load());
  std::fflush(stdout);
  while (order != SIGTERM) sigwait(&orders, &order);
}
