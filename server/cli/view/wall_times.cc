#include "view/wall_times.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <utility>

namespace observatory::cli {
namespace {

double growth_to(double now_ns, double& last_ns) noexcept {
  return now_ns - std::min(now_ns, std::exchange(last_ns, now_ns));
}

}  // namespace

void WallTimes::apply(Snapshot& sum, std::uint64_t wall_ns) {
  constexpr std::array times{&Snapshot::cpu_profiled_ns, &Snapshot::functions_profiled_ns, &Snapshot::waits_profiled_ns,
                             &Snapshot::heap_profiled_ns};
  const double elapsed_ns = growth_to(sum.elapsed_ns, summed_ns_);
  const auto step_ns = static_cast<double>(wall_ns - std::exchange(wall_ns_, wall_ns));
  sum.elapsed_ns = wall_ns;
  sum.wall_ns = 0;
  for (std::size_t i = 0; i < times.size(); ++i) {
    Profiled& profiled = profiled_[i];
    const double on_ns = growth_to(sum.*times[i], profiled.summed_ns);
    // While no program answers, the last share holds.
    if (elapsed_ns != 0) profiled.share = std::min(on_ns / elapsed_ns, 1.0);
    profiled.wall_ns = std::min(wall_ns, profiled.wall_ns + static_cast<std::uint64_t>(step_ns * profiled.share));
    sum.*times[i] = profiled.wall_ns;
  }
}

std::uint64_t LastingProcess::apply(Snapshot& sum) {
  using std::chrono::milliseconds;
  const auto now = std::chrono::steady_clock::now();
  if (!process_) {
    constexpr double longest_ms = 1e12;
    process_ = sum.process;
    const double age_ms = static_cast<double>(sum.taken_unix_ms) - static_cast<double>(sum.process.started_unix_ms);
    started_ = now - milliseconds(static_cast<std::int64_t>(std::clamp(age_ms, 0.0, longest_ms)));
  }
  sum.process = *process_;
  sum.taken_unix_ms = sum.process.started_unix_ms + std::chrono::floor<milliseconds>(now - started_).count();
  sum.resets = 0;
  return static_cast<std::uint64_t>(std::chrono::nanoseconds(now - started_).count());
}

}  // namespace observatory::cli
