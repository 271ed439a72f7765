#include "features/tasks/waits.h"

#include "recorder/clock/wall_clock.h"
#include "collect/retired.h"
#include "recorder/process_state.h"

namespace observatory::detail {
namespace {

WaitEvents events_of(const WaitCell& cell) noexcept {
  const std::optional<WideSum::Reading> moments = cell.moments_ns.read();
  return {cell.calls.read(), moments.value_or(WideSum::Reading{}), !moments};
}

WaitsByPath read_all_waits() {
  WaitsByPath waits;
  for (const ThreadRef& thread : split_threads([&](const RetiredTotals& retired) { waits = retired.waits; })) {
    read_waits(*thread, waits);
  }
  return waits;
}

}  // namespace

WaitEvents& WaitEvents::operator+=(const WaitEvents& other) noexcept {
  calls += other.calls;
  moments.count += other.moments.count;
  moments.sum += other.moments.sum;
  unread = unread || other.unread;
  return *this;
}

PathWaits& PathWaits::operator+=(const PathWaits& other) noexcept {
  suspensions += other.suspensions;
  resumptions += other.resumptions;
  return *this;
}

void read_waits(const ThreadState& thread, WaitsByPath& waits) {
  for (const Node* node = thread.newest_node.read(); node != nullptr; node = node->older) {
    const NodeExtras* extras = node->extras.read();
    if (extras == nullptr || (extras->suspensions.calls.read() | extras->resumptions.calls.read()) == 0) continue;
    waits[node->path->id] += {events_of(extras->suspensions), events_of(extras->resumptions)};
  }
}

// Tasks move on while threads are read, so the order is what keeps each figure from being too high. Time: `now`
// first, then resumptions, then suspensions. Each resumption that is read then has its suspension, and a suspension
// that is read alone lasted until `now` at least. Calls: suspensions before resumptions.
void add_waits(TotalsByPath& paths) {
  if (!process_state.has_tasks) return;
  WaitsByPath first = read_all_waits();
  const auto now_ns = static_cast<Wide>(wall_ns());
  WaitsByPath second = read_all_waits();
  for (const auto& [id, third] : read_all_waits()) {
    const WaitEvents& suspended = third.suspensions;
    const WaitEvents& resumed = second[id].resumptions;
    PathTotals& totals = paths[id];
    if (path_by_id(id).wait_lost) continue;
    if (first[id].suspensions.calls > resumed.calls)
      totals[measure::open] += first[id].suspensions.calls - resumed.calls;
    const Wide wait_ns =
        (suspended.moments.count - resumed.moments.count) * now_ns + resumed.moments.sum - suspended.moments.sum;
    const bool negative = wait_ns >> 127U != 0;
    if (!negative && !suspended.unread && !resumed.unread) totals[measure::wait_ns] = wait_ns;
  }
}

}  // namespace observatory::detail
