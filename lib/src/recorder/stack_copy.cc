#include "recorder/stack_copy.h"

#include <functional>

namespace observatory::detail {
namespace {

/// Says whether it reached the top.
bool try_copy_stack(const ThreadState& thread, std::vector<FrameCopy>& frames) {
  frames.clear();
  Block<Frame>& block = *thread.stack.load();
  for (const Frame& frame : block.items().subspan(1)) {
    // A frame is open if the top is at or above it after its token was written, and stays so while that is unchanged.
    const std::uint64_t word = frame.token.read();
    const Frame* top = innermost_frame(thread, block);
    if (top == nullptr) return false;
    if (top < &frame) return true;
    const FrameCopy copy{word / token_step * token_step,
                         word % token_step,
                         frame.node.read(),
                         {frame.start.load(std::memory_order_acquire)},  // Pairs with the release in push_frame().
                         frame.wall_start.read(),
                         frame.resumed_ns.read(),
                         frame.origin.read(),
                         frame.start_bytes.get(),
                         frame.peak_bytes.get(),
                         frame.peak_resets.read(),
                         &frame};
    if (frame.bare_token() != copy.token) return false;
    if (!frames.empty() && frames.back().original->bare_token() != frames.back().token) return false;
    frames.push_back(copy);
  }
  return true;
}

}  // namespace

Frame* innermost_frame(const ThreadState& thread, Block<Frame>& block) noexcept {
  Frame* top = thread.top.read();
  const std::less<> before;
  return before(top, block.data()) || !before(top, block.data() + block.size) ? nullptr : top;
}

void copy_stack(const ThreadState& thread, std::vector<FrameCopy>& frames) {
  constexpr int max_attempts = 4;
  for (int tries = 0; tries < max_attempts && !try_copy_stack(thread, frames); ++tries) {
  }
}

bool recurses_in(const std::vector<FrameCopy>& frames, std::size_t index) noexcept {
  if ((frames[index].marks & is_placeholder) != 0) return true;
  return index > 0 && frames[index].node == frames[index - 1].node &&
         (frames[index].marks & (is_resumed | is_detached)) == 0;
}

std::string detail_of(const FrameCopy& frame) {
  std::string text = text_of(frame.original->detail.read());
  return frame.original->bare_token() == frame.token ? text : std::string();
}

}  // namespace observatory::detail
