// Threads: the owner of the state, but any may read the cells.
#pragma once

#include <cstdint>
#include <optional>

#include "base/object_pool.h"
#include "features/table.h"
#include "features/tasks/wide_sum.h"
#include "recorder/feature_parts.h"
#include "recorder/frame.h"

namespace observatory::detail {

/// What a path's calls did on one thread as parts of a Task. A call may take each step on another thread, so only the
/// sums over all threads mean anything.
struct TaskCells final : NodePart {
  static constexpr FeatureId feature = FeatureId::tasks;

  void clear() noexcept override { ::new (this) TaskCells; }

  /// A call that recurses directly has no wait of its own, so it has no moment.
  void add_suspension(Token marks, std::optional<std::int64_t> moment_ns) noexcept {
    if ((marks & was_suspended) == 0) first_suspensions.publish(first_suspensions.get() + 1);
    if (moment_ns) suspended_ns.add(static_cast<Wide>(*moment_ns));
  }

  Sum first_suspensions;
  Sum ends;  ///< Of calls that have been suspended.
  WideSum suspended_ns;
  WideSum resumed_ns;
  WideSum durations_ns;
};

struct TaskThread final : ThreadPart {
  static constexpr FeatureId feature = FeatureId::tasks;

  ObjectPool<32> pool;
  /// From before it reads the clock for a resumption until that is in its cells.
  Cell<bool> is_resuming;
};

/// Sets TaskThread::is_resuming while it lives.
class Resuming {
 public:
  [[gnu::always_inline]] explicit Resuming(TaskThread& own) noexcept : own_(own) {
    own_.is_resuming.set(true);
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  Resuming(const Resuming&) = delete;
  Resuming& operator=(const Resuming&) = delete;
  [[gnu::always_inline]] ~Resuming() { own_.is_resuming.publish(false); }

 private:
  TaskThread& own_;
};

}  // namespace observatory::detail
