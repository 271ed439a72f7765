#include "recorder/thread_reading.h"

#include <algorithm>
#include <cstddef>
#include <mutex>
#include <optional>

#include "base/locks.h"
#include "recorder/foreign_ends.h"
#include "recorder/thread_clock.h"

namespace observatory::detail {
namespace {

NodeReading read_self_time(const ThreadState& thread, const Node& node, Stamp settled) noexcept {
  if (const SelfTime::Reading stopped = node.self.read(); !stopped.running()) return {&node, stopped.ns_until({})};
  // If it still runs after this is read, it stops no earlier than either moment.
  const Stamp last = thread.last_stamp.read();
  const Stamp until = std::max(settled, last);
  const SelfTime::Reading self = node.self.read();
  return {&node, self.ns_until(until), self.running() ? last : Stamp(), self.running() ? ns_between(last, until) : 0};
}

}  // namespace

ThreadReading::ThreadReading(ThreadState& its_thread) : thread(its_thread), guard_(thread.reclaimer) {
  const Stamp settled = settled_stamp(thread);
  Stamp until = settled;
  NodeReading resumed;
  // While the lock is held, the owner cannot get past closing the calls that other threads have ended.
  if (const std::lock_guard lock(locks->registry); !thread.foreign_ends.empty() && !thread.has(sampled_clock)) {
    // Also one that has just left the stack, whose self time may not have stopped yet.
    for (const ForeignEnd& end : thread.foreign_ends) until = end.at ? std::min(until, end.at) : until;
    StackCopy stack(thread);
    if (const std::optional<ForeignStop> stop = foreign_stop(thread, stack)) {
      // The time since belongs to the phase around them.
      resumed = read_self_time(thread, *(stop->outermost - 1)->node.get(), until);
      if (!resumed.running_since || resumed.node == stack.frames().back().node.get()) {
        resumed = {resumed.node, resumed.self_ns + ns_between(std::max(stop->last, thread.last_stamp.read()), settled)};
      }
    }
  }
  constexpr std::size_t usual_node_count = 16;
  nodes.reserve(usual_node_count);
  for (const Node* node = thread.newest_node.read(); node != nullptr; node = node->older) {
    nodes.push_back(node == resumed.node ? resumed : read_self_time(thread, *node, until));
  }
}

}  // namespace observatory::detail
