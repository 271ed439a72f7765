#include "recorder/stack_copy.h"

#include <algorithm>
#include <functional>

namespace observatory::detail {

StackCopy::StackCopy(ThreadState& thread) : guard_(thread.reclaimer) {
  constexpr int max_attempts = 4;
  for (int tries = 0; tries < max_attempts && !try_copy(thread); ++tries) {
  }
}

bool StackCopy::try_copy(const ThreadState& thread) {
  Block<Frame>& block = *thread.stack.load();
  originals_ = block.data();
  frames_.assign(1, *originals_);
  for (const Frame& frame : block.items().subspan(1)) {
    // A frame is open if the top is at or above it after its token was written, and stays so while that is unchanged.
    const Token token = frame.token.read() / token_step * token_step;
    const Frame* top = innermost_frame(thread, block);
    if (top == nullptr) return false;
    if (top < &frame) return true;
    const Frame copy = frame;
    if (frame.bare_token() != token || (&frame - 1)->bare_token() != frames_.back().bare_token()) return false;
    frames_.push_back(copy);
  }
  return true;
}

Frame* StackCopy::find(Token token) noexcept {
  const auto found = std::ranges::find(frames_.begin() + 1, frames_.end(), token, &Frame::bare_token);
  return found == frames_.end() ? nullptr : &*found;
}

std::string StackCopy::detail_of(const Frame& frame) const {
  std::string text = text_of(frame.own_detail());
  return originals_[&frame - frames_.data()].bare_token() == frame.bare_token() ? text : std::string();
}

Frame* innermost_frame(const ThreadState& thread, Block<Frame>& block) noexcept {
  Frame* top = thread.top.read();
  const std::less<> before;
  return before(top, block.data()) || !before(top, block.data() + block.size) ? nullptr : top;
}

}  // namespace observatory::detail
