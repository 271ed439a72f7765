#include "features/tasks/waits.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "features/tasks/task_cells.h"
#include "recorder/per_process.h"
#include "recorder/stack_copy.h"
#include "recorder/thread_clock.h"
#include "recorder/thread_list.h"

namespace observatory::detail {
namespace {

/// The sum of some TaskCells.
struct PathWaits {
  void add(const TaskCells& cells) noexcept {
    first_suspensions += cells.first_suspensions.read();
    ends += cells.ends.read();
    add(suspended, cells.suspended_ns);
    add(resumed, cells.resumed_ns);
  }

  void add(WideSum::Reading& sum, const WideSum& more) noexcept {
    const std::optional<WideSum::Reading> reading = more.read();
    if (reading) sum = {sum.count + reading->count, sum.sum + reading->sum};
    if (!reading) unread = true;
  }

  std::uint64_t first_suspensions = 0;
  std::uint64_t ends = 0;
  WideSum::Reading suspended;
  WideSum::Reading resumed;
  bool unread = false;  ///< One of them changed too fast to be read.
};

/// By path id.
using TaskWaitsByPath = std::unordered_map<std::uint32_t, PathWaits>;

constinit PerProcess<TaskWaitsByPath> retired_waits;  // Under the retired lock.

template <class Visit>
void for_each_task_node(const ThreadState& thread, Visit visit) {
  if (thread.parts.find<TaskThread>() == nullptr) return;
  for (const Node* node = thread.newest_node.read(); node != nullptr; node = node->older) {
    if (const TaskCells* cells = node->parts.find<TaskCells>()) visit(node->path_id, *cells);
  }
}

TaskWaitsByPath read_all_waits() {
  TaskWaitsByPath waits;
  for (const ThreadRef& thread : split_threads([&] { waits = retired_waits.get(); })) {
    for_each_task_node(*thread, [&](std::uint32_t path, const TaskCells& cells) { waits[path].add(cells); });
  }
  return waits;
}

/// A wall time that no resumption which is not yet in its thread's cells comes before.
std::int64_t settled_wall_ns() {
  constexpr int max_looks = 1000;
  std::int64_t now_ns = wall_ns() - static_cast<std::int64_t>(reading_margin_ns());
  // The list is copied after the clock is read, so a thread that it lacks resumes nothing before then.
  for (const ThreadRef& thread : all_threads.copy()) {
    const TaskThread* own = thread->parts.find<TaskThread>();
    int looks = 0;
    while (own != nullptr && looks < max_looks && own->is_resuming.read()) ++looks;
    if (looks < max_looks) continue;
    const bool has_wall_stamps = thread->clock.get().source() == ThreadSource::wall;
    now_ns = std::min(
        now_ns, has_wall_stamps ? thread->wall_ns_at(thread->last_stamp.read()) : process_state.started_ns.load());
  }
  return now_ns;
}

}  // namespace

void make_room_for_waits(const ThreadState& thread) {
  for_each_task_node(thread, [](std::uint32_t path, const TaskCells&) { retired_waits.get().try_emplace(path); });
}

void retire_waits(const ThreadState& thread) noexcept {
  for_each_task_node(thread, [](std::uint32_t path, const TaskCells& cells) { retired_waits.get()[path].add(cells); });
}

// Tasks move on while threads are read, so the order is what keeps each figure from being too high.
// Open calls: those that have ever been suspended, then those on a stack that never were, then the ends of the former.
// Time: the moment, then resumptions, then suspensions. Each resumption that is read then has its suspension, and a
// suspension that is read alone lasted until that moment at least.
void add_waits(TotalsByPath& paths) {
  TaskWaitsByPath first = read_all_waits();
  std::unordered_map<std::uint32_t, std::uint64_t> never_suspended;
  const std::vector<ThreadRef> threads = first.empty() ? std::vector<ThreadRef>() : all_threads.copy();
  for (const ThreadRef& thread : threads) {
    StackCopy stack(*thread);
    for (const Frame& frame : stack.frames()) {
      if (!frame.has(is_placeholder | was_suspended)) ++never_suspended[frame.node.get()->path_id];
    }
  }
  const auto now_ns = static_cast<Wide>(settled_wall_ns());
  TaskWaitsByPath second = read_all_waits();
  for (const auto& [id, third] : read_all_waits()) {
    if (path_by_id(id).wait_lost) continue;
    PathTotals& totals = paths[id];
    const std::uint64_t moved = first[id].first_suspensions;
    totals[measure::open] = never_suspended[id] + moved - std::min(moved, second[id].ends);
    const WideSum::Reading& resumed = second[id].resumed;
    const Wide wait_ns = (third.suspended.count - resumed.count) * now_ns + resumed.sum - third.suspended.sum;
    const bool negative = wait_ns >> 127U != 0;
    if (!negative && !third.unread && !second[id].unread) totals[measure::wait_ns] = wait_ns;
  }
}

}  // namespace observatory::detail
