// The steps that put a call on a thread's stack and take it off.
#pragma once

#include "recorder/layout.h"

namespace observatory::detail {

/// Marks the thread as being in the middle of a fast path, as ThreadCells::fast_limit describes.
class FastPathGuard {
 public:
  [[gnu::always_inline]] FastPathGuard(ThreadCells& thread, Frame* limit) noexcept : thread_(thread), limit_(limit) {
    thread_.fast_limit.set(nullptr);
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  FastPathGuard(const FastPathGuard&) = delete;
  FastPathGuard& operator=(const FastPathGuard&) = delete;
  [[gnu::always_inline]] ~FastPathGuard() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    thread_.fast_limit.publish(limit_);  // Pairs with the read in settled_stamp().
  }

  /// Has the thread go on with this limit afterwards, instead of the one that it had.
  [[gnu::always_inline]] void then_use(Frame* limit) noexcept { limit_ = limit; }

 private:
  ThreadCells& thread_;
  Frame* limit_;
};

[[gnu::always_inline]] inline Token next_token(ThreadCells& thread) noexcept { return thread.last_token += token_step; }

/// Puts a call on the stack, above `top`. There must be room.
[[gnu::always_inline]] inline void push_frame(ThreadCells& thread, Frame* top, Token token, Node* node,
                                              std::uint64_t start) noexcept {
  Frame* frame = frame_beside(top, 1);
  head_of(frame).token.publish(token);
  head_of(frame).node.publish(node);
  head_of(frame).start.store(start, std::memory_order_release);  // Pairs with the acquire that copies a Frame.
  thread.top.publish(frame);
}

/// Ends the innermost call, which is of `node` and has no duration.
[[gnu::always_inline]] inline void pop_untimed(ThreadCells& thread, Frame* top, Node* node) noexcept {
  thread.top.publish(frame_beside(top, -1));
  head_of(node).untimed_calls.add(1);
}

}  // namespace observatory::detail
