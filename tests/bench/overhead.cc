// That the bound on overhead stays below what phases cost, under each clock that they read.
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
  const double before_ns = obs::snapshot().overhead_ns;
  const double start_ns = process_cpu_ns();
  double measured_ns = 0;
  for (; measured_ns < 50e6; measured_ns = process_cpu_ns() - start_ns) {
    for (int i = 0; i < 10'000; ++i) record();
  }
  sample(key, (obs::snapshot().overhead_ns - before_ns) / measured_ns);
}

void compare_each_kind(const std::string& key) {
  OBS_PHASE("parent");
  compare(key + "phase", [] { OBS_PHASE("phase"); });
  compare(key + "capture", [] { const obs::Capture run("capture", "its detail"); });
}

}  // namespace

void overhead_bounds() {
  while (obs::snapshot().elapsed_ns < 100'000'000) {
    OBS_PHASE("until the counter has taken over");
  }
  for (const auto& [name, clock] :
       {std::pair("tsc", obs::Clock::tsc), {"steady", obs::Clock::steady}, {"cpu", obs::Clock::cpu}}) {
    obs::set_clock(clock);
    compare_each_kind(std::string("bound_") + name + "_");
  }
}
