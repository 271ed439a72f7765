#include "collect/thread_reader.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

#include "base/locks.h"
#include "recorder/feature.h"
#include "recorder/foreign_ends.h"
#include "recorder/process_state.h"
#include "recorder/thread_clock.h"
#include "recorder/thread_reading.h"

namespace observatory::detail {
namespace {

constexpr std::size_t max_listed_frames = 256;

std::vector<OpenPhase> list_stack(const ThreadState& thread, StackCopy& stack) {
  std::unique_lock lock(locks->registry);
  const std::optional<ForeignStop> stop = foreign_stop(thread, stack);
  lock.unlock();
  const Stamp now = peek_stamp(thread).value_or(thread.last_stamp.read());
  std::vector<OpenPhase> phases;
  for (const Frame& frame : stack.frames()) {
    if ((stop && &frame == stop->outermost) || phases.size() == max_listed_frames) break;
    if (frame.recurses()) continue;
    const std::uint64_t open_ns =
        frame.has(has_wall_start) ? ns_between(frame.wall_start.get(), Stamp::at(wall_ns())) : frame.open_ns(now);
    const std::uint64_t budget_ns = frame.name().budget_ns.load(std::memory_order_relaxed);
    phases.push_back({std::string(frame.name().text), open_ns, budget_ns != 0 && open_ns > budget_ns});
  }
  return phases;
}

}  // namespace

void read_phases(ThreadState& thread, TotalsByPath& totals, std::vector<OpenPhase>* stack) {
  const bool has_recent_maxima = thread.resets.read() == process_state.resets;
  const ThreadReading reading(thread);
  for (const NodeReading& one : reading.nodes) {
    PathTotals& path = totals[one.node->path_id];
    one.node->add_calls_to(path);
    path[measure::self_ns] += one.self_ns;
    if (has_recent_maxima) path.recent.max_ns = std::max(path.recent.max_ns, one.node->durations.recent_max_ns());
  }
  for_each_feature(&Feature::read_thread, reading, totals);
  // A call leaves the stack before it is counted, so one that is open now is not among the calls above.
  StackCopy open(thread);
  for (const Frame& frame : open.frames()) {
    if (!frame.has(is_placeholder)) ++totals[frame.node.get()->path_id][measure::open];
  }
  if (stack != nullptr && !open.frames().empty()) *stack = list_stack(thread, open);
}

}  // namespace observatory::detail
