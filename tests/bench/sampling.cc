// How close the sampled clock's shares come to the exact clock's.
#include <observatory/observatory.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "scale.h"

namespace {

using std::chrono::microseconds;
using std::chrono::steady_clock;

void spin_until(steady_clock::time_point end) {
  while (steady_clock::now() < end) {
  }
}

/// Each millisecond, the sampler's own mean period, starts with 200 us of one phase. Short phases fill the rest.
observatory::Snapshot run_mix(observatory::Clock clock) {
  observatory::set_clock(clock);
  const observatory::Snapshot before = observatory::snapshot();
  const steady_clock::time_point start = steady_clock::now();
  for (auto tick = start; tick < start + std::chrono::seconds(10); tick += microseconds(1000)) {
    {
      OBS_PHASE("periodic");
      spin_until(tick + microseconds(200));
    }
    while (steady_clock::now() < tick + microseconds(1000)) {
      for (const auto& [name, length] : {std::pair("short", 5), {"medium", 15}, {"long", 30}}) {
        const observatory::Phase phase(name);
        spin_until(steady_clock::now() + microseconds(length));
      }
    }
  }
  return observatory::snapshot() - before;
}

double share_of(const observatory::Snapshot& mix, const std::string& name) {
  double all_ns = 0;
  for (const observatory::PhaseStats& phase : mix.phases) all_ns += static_cast<double>(phase.self_ns);
  return 100 * static_cast<double>(mix.find_phase({name})->self_ns) / all_ns;
}

}  // namespace

void sampled_shares() {
  const observatory::Snapshot exact = run_mix(observatory::Clock::tsc);
  const observatory::Snapshot sampled = run_mix(observatory::Clock::sampled);
  require(sampled.clock == "sampled" && sampled.find_phase({"periodic"})->calls == 10'000, "sampled calls");
  double worst = 0;
  for (const observatory::PhaseStats& phase : exact.phases) {
    worst = std::max(worst, std::abs(share_of(exact, phase.name) - share_of(sampled, phase.name)));
  }
  sample("sampled_points_off", worst);
}
