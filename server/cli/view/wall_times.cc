#include "view/wall_times.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "model/process_times.h"

namespace observatory::cli {
namespace {

double growth_to(detail::Wide now_ns, detail::Wide& last_ns) noexcept {
  return static_cast<double>(now_ns - std::min(now_ns, std::exchange(last_ns, now_ns)));
}

}  // namespace

void WallTimes::apply(Snapshot& sum, std::uint64_t wall_ns) {
  namespace process_time = detail::process_time;
  constexpr std::array times{process_time::cpu_profiled_ns, process_time::functions_profiled_ns};
  const double elapsed_ns = growth_to(process_time::elapsed_ns.value(sum), summed_ns_);
  const auto step_ns = static_cast<double>(wall_ns - std::exchange(wall_ns_, wall_ns));
  process_time::elapsed_ns.set(sum, wall_ns);
  for (std::size_t i = 0; i < times.size(); ++i) {
    Profiled& profiled = profiled_[i];
    const double on_ns = growth_to(times[i].value(sum), profiled.summed_ns);
    // While no program answers, the last share holds.
    if (elapsed_ns != 0) profiled.share = std::min(on_ns / elapsed_ns, 1.0);
    profiled.wall_ns = std::min(wall_ns, profiled.wall_ns + static_cast<std::uint64_t>(step_ns * profiled.share));
    times[i].set(sum, profiled.wall_ns);
  }
}

}  // namespace observatory::cli
