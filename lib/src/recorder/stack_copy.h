#pragma once

#include <cstdint>
#include <vector>

#include "recorder/thread_state.h"

namespace observatory::detail {

struct FrameCopy {
  Token token = 0;
  std::uint64_t marks = 0;
  Node* node = nullptr;
  Stamp start;
  Stamp wall_start;
  std::int64_t resumed_ns = 0;
  CallId origin = 0;
  LiveBytes start_bytes;
  LiveBytes peak_bytes;
  std::uint64_t peak_resets = 0;
  const Frame* original = nullptr;
};

/// Copies a running thread's open phases, outermost first. They were all open at one moment. If the innermost ones
/// change faster than they can be read, they are left out.
/// Threads: any that holds a DeferredReclaimer::ReadGuard of that thread.
void copy_stack(const ThreadState& thread, std::vector<FrameCopy>& frames);

/// Whether the frame below covers this one.
bool recurses_in(const std::vector<FrameCopy>& frames, std::size_t index) noexcept;

/// The innermost frame, or null while the stack is moving to a larger block. Threads: as above.
Frame* innermost_frame(const ThreadState& thread, Block<Frame>& block) noexcept;

/// The frame's detail text, or nothing if that call is over.
std::string detail_of(const FrameCopy& frame);

}  // namespace observatory::detail
