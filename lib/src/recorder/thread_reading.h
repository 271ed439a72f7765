#pragma once

#include <cstdint>
#include <vector>

#include "recorder/thread_state.h"

namespace observatory::detail {

struct NodeReading {
  const Node* node = nullptr;
  std::uint64_t self_ns = 0;
  /// Set if it is the innermost phase: the thread's last transition, and the part of `self_ns` since then.
  Stamp running_since{};
  std::uint64_t running_ns = 0;
};

/// The self times of a running thread's nodes, read without making it wait. None is above what the thread will record,
/// however it or the reader is paused. Threads: any one, with recording suppressed.
class ThreadReading {
 public:
  explicit ThreadReading(ThreadState& its_thread);

  ThreadState& thread;
  std::vector<NodeReading> nodes;

 private:
  DeferredReclaimer::ReadGuard guard_;
};

}  // namespace observatory::detail
