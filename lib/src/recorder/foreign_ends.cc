#include "recorder/foreign_ends.h"

#include <algorithm>
#include <mutex>
#include <vector>

#include "base/locks.h"
#include "recorder/registry/problems.h"
#include "recorder/stack_copy.h"
#include "recorder/stray_ends.h"
#include "recorder/thread_clock.h"
#include "recorder/thread_list.h"

namespace observatory::detail {

void end_on_owner_thread(Token token) {
  const std::vector<ThreadRef> threads = all_threads.copy();
  const std::lock_guard lock(locks->registry);
  for (const ThreadRef& owner : threads) {
    StackCopy stack(*owner);
    const Frame* frame = stack.find(token);
    if (frame == nullptr) continue;
    record_problem(ProblemKind::ended_on_other_thread, frame->name().text);
    owner->foreign_ends.push_back({token, peek_stamp(*owner).value_or(Stamp())});
    owner->flags |= ended_elsewhere;
    return;
  }
  stray_ends.add(token);
}

std::optional<ForeignStop> foreign_stop(const ThreadState& thread, StackCopy& stack) noexcept {
  std::optional<ForeignStop> stop;
  for (const ForeignEnd& end : thread.foreign_ends) {
    const Frame* frame = end.at ? stack.find(end.token) : nullptr;
    if (frame == nullptr) continue;
    if (!stop) stop = {frame, end.at, end.at};
    stop->outermost = std::min(stop->outermost, frame);
    stop->last = std::max(stop->last, end.at);
  }
  return stop;
}

}  // namespace observatory::detail
