// The fast paths for a lone Task: one with no phase open inside it, and no detail, memory or capture to take along.
// Threads: the owner of the state, which may be one that cannot record.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>

#include "features/tasks/task_cells.h"
#include "features/tasks/task_steps.h"
#include "recorder/durations.h"
#include "recorder/thread_clock.h"

namespace observatory::detail {

inline constexpr std::uint64_t lone_marks = is_detached | has_origin | is_resumed | was_suspended;

[[gnu::always_inline]] inline bool can_move_lone_task(const ThreadState& thread) noexcept {
  return !thread.has(any_flag) && thread.top.get() < thread.fast_limit.get() && thread.innermost_detail == nullptr;
}

/// Null if it cannot, as after a long turn.
[[gnu::always_inline]] inline SuspendedTask* try_suspend_lone_task(ThreadState& thread, Token token) noexcept {
  Frame* top = thread.top.get();
  if (!can_move_lone_task(thread) || (top->token.get() & ~lone_marks) != token) return nullptr;
  const FastPathGuard guard(thread, thread.fast_limit.get());
  Node& node = *top->node.get();
  TaskCells* cells = node.parts.find<TaskCells>();
  if (cells == nullptr) return nullptr;
  // A thread has its own part before any of its nodes has one.
  auto& pool = thread.parts.find<TaskThread>()->pool;
  const SuspendedTask* spare = pool.next<SuspendedTask>();
  Stamp now;
  if (spare == nullptr || spare->frames.size() != 1 || !try_stamp(thread, now)) return nullptr;
  const std::int64_t now_ns = thread.wall_ns_at(now);
  const std::uint64_t open_ns = (now - top->started()).ns();
  if (turn_ns(*top, now_ns, open_ns) >= long_call_ns) return nullptr;

  SuspendedTask* task = pool.take<SuspendedTask>().release();
  begin_suspension(thread, now_ns, *task);
  task->first_call = 0;
  SavedFrame& saved = task->frames.front();
  saved.token = top->token.get();
  saved.path = node.path;
  saved.recurses = false;
  saved.open_ns = open_ns;
  saved.wall_start = Stamp::at(now_ns).minus_ns(open_ns);
  saved.origin = top->origin.get();
  saved.details_end = 0;
  if ((saved.token & is_resumed) != 0) thread.live = top->outer_bytes.get();
  thread.top.publish(top - 1);
  switch_self_time(node, *(top - 1)->node.get(), now);
  cells->add_suspension(saved.token, now_ns);
  return task;
}

[[gnu::always_inline]] inline bool try_resume_lone_task(ThreadState& thread, SuspendedTask& task) noexcept {
  SavedFrame& saved = task.frames.front();
  if (!can_move_lone_task(thread) || task.frames.size() != 1 || (saved.token % token_step & ~lone_marks) != 0 ||
      task.forks != process_state.forks) {
    return false;
  }
  const FastPathGuard guard(thread, thread.fast_limit.get());
  saved.node = thread.nodes.find(saved.path->id);
  TaskCells* cells = saved.node == nullptr ? nullptr : saved.node->parts.find<TaskCells>();
  if (cells == nullptr) return false;
  TaskThread& own = *thread.parts.find<TaskThread>();
  const Resuming resuming(own);
  Stamp now;
  if (own.pool.full() || !try_stamp(thread, now)) return false;
  const std::int64_t now_ns = thread.wall_ns_at(now);
  const std::int64_t wait_ns = std::max<std::int64_t>(now_ns - task.suspended_ns, 0);
  restore_frame(thread, saved, true, now.minus_ns(saved.open_ns + static_cast<std::uint64_t>(wait_ns)), now, now_ns,
                true);
  cells->resumed_ns.add(task.suspended_ns + wait_ns);
  thread.live = task.live;
  own.pool.give(std::unique_ptr<SuspendedTask>(&task));
  return true;
}

}  // namespace observatory::detail
