// The object behind OBS_PHASE.
#pragma once

#include <observatory/detail/recording.h>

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
    thread_.fast_limit.set(limit_);
  }

 private:
  ThreadCells& thread_;
  Frame* limit_;
};

[[gnu::always_inline]] inline Token next_token(ThreadCells& thread) noexcept { return thread.last_token += token_step; }

/// Puts a call on the stack, above `top`. Every way of opening a phase ends here. There must be room.
[[gnu::always_inline]] inline void push_frame(ThreadCells& thread, Frame* top, Token token, Node* node,
                                              std::uint64_t start) noexcept {
  Frame* frame = frame_beside(top, 1);
  head_of(frame).token.publish(token);
  head_of(frame).node.publish(node);
  head_of(frame).start.store(start, std::memory_order_release);  // Pairs with the acquire in copy_stack().
  thread.top.publish(frame);
}

/// Ends the innermost call, which is of `node` and has no duration.
[[gnu::always_inline]] inline void pop_untimed(ThreadCells& thread, Frame* top, Node* node) noexcept {
  thread.top.publish(frame_beside(top, -1));
  head_of(node).untimed_calls.add(1);
}

/// Under the sampled clock a phase costs less than two function calls would, so its usual case is inline.
class SitePhase {
 public:
  [[gnu::always_inline]] explicit SitePhase(Site& site) noexcept {
    const std::uint8_t now = mode.load(std::memory_order_relaxed);
    if ((now & switched_on) == 0) return;
    if ((now & sampling) == 0 || !try_sampled(site)) token_ = enter(site);
  }

  SitePhase(const SitePhase&) = delete;
  SitePhase& operator=(const SitePhase&) = delete;

  [[gnu::always_inline]] ~SitePhase() {
    if (token_ == 0) return;
    if (sampled_node_ != nullptr) {
      ThreadCells& thread = *this_thread;
      Frame* top = thread.top.get();
      if (OBS_DETAIL_LIKELY(is_sampled(thread) && head_of(top).token.get() == token_)) {
        pop_untimed(thread, top, sampled_node_);
        return;
      }
    }
    leave(token_);
  }

 private:
  [[gnu::always_inline]] static bool is_sampled(const ThreadCells& thread) noexcept {
    return thread.flags.load(std::memory_order_relaxed) == sampled_clock;
  }

  [[gnu::always_inline]] bool try_sampled(const Site& site) noexcept {
    ThreadCells& thread = *this_thread;
    Frame* top = thread.top.get();
    Frame* limit = thread.fast_limit.get();
    const auto name_id = static_cast<std::uint32_t>(site.id.load(std::memory_order_relaxed));
    Node* node = thread.recent_nodes[name_id % recent_node_count];
    if (!OBS_DETAIL_LIKELY(is_sampled(thread) && top < limit)) return false;
    if (!OBS_DETAIL_LIKELY(head_of(node).name_id == name_id && head_of(node).last_outer == head_of(top).node.get()))
      return false;
    const FastPathGuard guard(thread, limit);
    token_ = next_token(thread);
    if (token_ == 0 || node == nullptr) __builtin_unreachable();  // Spares the destructor its two tests.
    sampled_node_ = node;
    push_frame(thread, top, token_, node, 0);
    return true;
  }

  Token token_ = 0;
  Node* sampled_node_ = nullptr;
};

}  // namespace observatory::detail
