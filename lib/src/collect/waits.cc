#include "collect/waits.h"

#include "clock/wall_clock.h"
#include "collect/retired.h"
#include "record/process_state.h"

namespace observatory::detail {
namespace {

WaitEvents events_of(const WaitCell& cell) noexcept {
  const std::optional<Moments> moments = cell.moments();
  return {cell.calls(), moments.value_or(Moments{}), !moments};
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
  moments.sum_ns += other.moments.sum_ns;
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
    if (extras == nullptr || (extras->suspensions.calls() | extras->resumptions.calls()) == 0) continue;
    waits[node->path->id] += {events_of(extras->suspensions), events_of(extras->resumptions)};
  }
}

// Tasks move on while threads are read, so the order is what keeps each figure from being too high. Time: `now`
// first, then resumptions, then suspensions. Each resumption that is read then has its suspension, and a suspension
// that is read alone lasted until `now` at least. Calls: suspensions before resumptions.
void add_waits(TotalsByPath& paths) {
  if (!process_state.has_tasks) return;
  WaitsByPath first = read_all_waits();
  const auto now_ns = static_cast<std::uint64_t>(wall_ns());
  WaitsByPath second = read_all_waits();
  for (const auto& [id, third] : read_all_waits()) {
    const WaitEvents& suspended = third.suspensions;
    const WaitEvents& resumed = second[id].resumptions;
    PathTotals& totals = paths[id];
    if (path_by_id(id).wait_lost) continue;
    if (first[id].suspensions.calls > resumed.calls) totals.open += first[id].suspensions.calls - resumed.calls;
    const auto wait_ns = static_cast<std::int64_t>((suspended.moments.count - resumed.moments.count) * now_ns +
                                                   resumed.moments.sum_ns - suspended.moments.sum_ns);
    if (wait_ns > 0 && !suspended.unread && !resumed.unread) totals.wait_ns = static_cast<std::uint64_t>(wait_ns);
  }
}

}  // namespace observatory::detail
