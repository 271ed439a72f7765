#pragma once

#include <span>
#include <string>
#include <vector>

#include "recorder/thread_state.h"

namespace observatory::detail {

/// A running thread's open calls, which were all open at one moment. If the innermost ones change faster than they can
/// be read, they are left out. Threads: any one, with recording suppressed.
class StackCopy {
 public:
  explicit StackCopy(ThreadState& thread);

  /// Outermost first. As on the thread's own stack, the frame of the root is below them.
  [[nodiscard]] std::span<Frame> frames() noexcept { return std::span(frames_).subspan(1); }

  /// Null if that call was not open.
  [[nodiscard]] Frame* find(Token token) noexcept;

  /// The text of one of frames(), or nothing if it has none or that call is over.
  [[nodiscard]] std::string detail_of(const Frame& frame) const;

 private:
  /// Says whether it reached the top.
  bool try_copy(const ThreadState& thread);

  DeferredReclaimer::ReadGuard guard_;
  const Frame* originals_ = nullptr;
  std::vector<Frame> frames_;
};

/// The innermost frame, or null while the stack is moving to a larger block.
/// Threads: any that holds a DeferredReclaimer::ReadGuard of that thread.
Frame* innermost_frame(const ThreadState& thread, Block<Frame>& block) noexcept;

}  // namespace observatory::detail
