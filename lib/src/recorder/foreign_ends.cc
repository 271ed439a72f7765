#include "recorder/foreign_ends.h"

#include <algorithm>
#include <vector>

#include "base/locks.h"
#include "recorder/stack_copy.h"
#include "recorder/stray_ends.h"
#include "recorder/thread_clock.h"
#include "recorder/thread_list.h"
#include "recorder/registry/problems.h"

namespace observatory::detail {

void end_on_owner_thread(Token token) {
  std::vector<FrameCopy> frames;
  const std::vector<ThreadRef> threads = all_threads.copy();
  const std::lock_guard lock(locks->registry);
  for (const ThreadRef& owner : threads) {
    const DeferredReclaimer::ReadGuard guard(owner->reclaimer);
    copy_stack(*owner, frames);
    const auto found = std::ranges::find(frames, token, &FrameCopy::token);
    if (found == frames.end()) continue;
    record_problem(ProblemKind::ended_on_other_thread, found->node->path->name->text);
    owner->foreign_ends.push_back({token, peek_stamp(*owner).value_or(Stamp())});
    owner->flags |= ended_elsewhere;
    return;
  }
  stray_ends.add(token);
}

}  // namespace observatory::detail
