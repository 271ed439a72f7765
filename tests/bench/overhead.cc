// How close the estimate of overhead comes to what each kind of record costs, under each clock.
#include <observatory/observatory.h>

#include <ctime>
#include <utility>

#include "scale.h"

namespace {

namespace obs = observatory;

double process_cpu_ns() {
  timespec time{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return 1e9 * static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec);
}

/// Repeats `record` for 50 ms of CPU time.
template <class Record>
void compare(const std::string& key, Record record) {
  record();
  const std::uint64_t before_ns = obs::snapshot().overhead_ns;
  const double start_ns = process_cpu_ns();
  double measured_ns = 0;
  for (; measured_ns < 50e6; measured_ns = process_cpu_ns() - start_ns) {
    for (int i = 0; i < 10'000; ++i) record();
  }
  sample(key, static_cast<double>(obs::snapshot().overhead_ns - before_ns) / measured_ns);
}

void compare_each_kind(const std::string& key) {
  OBS_PHASE("parent");
  compare(key + "phase", [] { OBS_PHASE("phase"); });
  compare(key + "run_time_name", [] { const obs::Phase phase("named at run time"); });
  compare(key + "context", [] { const obs::Phase phase(obs::Context(), "job"); });
  compare(key + "capture", [] { const obs::Capture run("capture", "its detail"); });
  compare(key + "allocation", [] {
    OBS_PHASE("allocates");
    obs::record_allocation(8);
    obs::record_free(8);
  });
  const obs::Family<obs::Histogram> family("family", "", {"method"}, {1, 2, 5, 10, 20, 50});
  compare(key + "observation", [histogram = family.with({"GET"})] { histogram.observe(7); });
  compare(key + "labels", [&] { family.with({"GET"}).observe(7); });
  obs::Task task("task");
  const auto suspend_and_resume = [&] {
    task.suspend();
    task.resume();
  };
  compare(key + "suspension", suspend_and_resume);
  {
    OBS_PHASE("inside");
    compare(key + "nested_suspension", suspend_and_resume);
  }
  const obs::Capture run("around");
  compare(key + "captured_phase", [] { OBS_PHASE("captured"); });
}

}  // namespace

void overhead_estimates() {
  while (obs::snapshot().elapsed_ns < 100'000'000) {
    OBS_PHASE("until the counter has taken over");
  }
  for (const auto& [name, clock] : {std::pair("tsc", obs::Clock::tsc),
                                    {"steady", obs::Clock::steady},
                                    {"cpu", obs::Clock::cpu},
                                    {"sampled", obs::Clock::sampled}}) {
    obs::set_clock(clock);
    compare_each_kind(std::string("estimate_") + name + "_");
  }
}
