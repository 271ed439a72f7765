#include "features/cpu_split/computing.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <mutex>

#include "features/cpu_split/off_cpu_meter.h"
#include "features/cpu_split/stretches.h"

namespace observatory::detail {
namespace {

std::shared_ptr<const MeasuredSelfTimes> measured_times_of(const OffCpuMeter& meter) noexcept {
  const std::lock_guard lock(locks->thread_list);
  return meter.has_parents_times ? nullptr : meter.measured;
}

}  // namespace

void note_cpu_switch(ThreadState& thread, OffCpuMeter& meter) {
  const std::shared_ptr<const MeasuredSelfTimes> before = measured_times_of(meter);
  MeasuredSelfTimes next{cpu_switch.is_on()};
  if (next.is_on == (before && before->is_on)) return;
  const ThreadReading reading(thread);
  for (const NodeReading& one : reading.nodes) {
    const std::uint64_t measured_ns = before ? before->measured_ns(one.node->path_id, one.self_ns) : 0;
    next.ns_by_path[one.node->path_id] = next.is_on ? one.self_ns - measured_ns : measured_ns;
  }
  // The old ones are freed after the lock is released. The owner and whoever switched may both have come this far.
  auto fresh = std::make_shared<const MeasuredSelfTimes>(std::move(next));
  const std::lock_guard lock(locks->thread_list);
  if (fresh->is_on != cpu_switch.is_on() || !(meter.has_parents_times || meter.measured == before)) return;
  meter.measured.swap(fresh);
  meter.has_parents_times = false;
}

void add_split(const ThreadReading& reading, const OffCpuMeter& meter, TotalsByPath& paths) {
  const std::shared_ptr<const MeasuredSelfTimes> measured = measured_times_of(meter);
  if (!measured) return;
  for (const NodeReading& one : reading.nodes) {
    std::uint64_t measured_ns = measured->measured_ns(one.node->path_id, one.self_ns);
    OffCpuTime wait;
    if (const OffCpuCells* cells = one.node->parts.find<OffCpuCells>()) {
      wait = {cells->blocked_ns.read(), cells->preempted_ns.read(), cells->unexplained_ns.read()};
    }
    if (one.running_since && meter.is_started.read()) {
      const bool is_left_to_its_end = measured->is_on && one.running_ns < always_measured_stretch_ns;
      const auto more =
          is_left_to_its_end ? std::nullopt : running_off_cpu_time(reading.thread, meter, one.running_since);
      if (more) {
        wait = wait + *more;
      } else {
        // After a switch, it is not known how much of the measured time is in this stretch.
        measured_ns = measured->is_on ? measured_ns - std::min(measured_ns, one.running_ns) : 0;
      }
    }
    PathTotals& totals = paths[one.node->path_id];
    totals[measure::computing_ns] += measured_ns - std::min(measured_ns, wait.ns());
    totals[measure::blocked_ns] += wait.blocked_ns;
    totals[measure::preempted_ns] += wait.preempted_ns;
  }
}

}  // namespace observatory::detail
