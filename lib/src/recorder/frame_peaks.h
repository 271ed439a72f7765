// The live bytes that belong to a frame, and so leave a thread with it. An allocation touches only the innermost frame;
// its peak moves outward as frames close. Threads: the owner of the frames.
#pragma once

#include <atomic>
#include <cstdint>

#include "recorder/frame.h"

namespace observatory::detail {

[[gnu::always_inline]] inline bool has_peaks(const Frame& frame) noexcept {
  return (frame.token.own() & has_memory) != 0;
}

/// A frame without the mark has seen no change in live bytes, so what is live now was live at its start.
[[gnu::always_inline]] inline void begin_peaks(Frame& frame, LiveBytes start, LiveBytes peak,
                                               std::uint64_t resets) noexcept {
  frame.start_bytes.publish(start);
  frame.peak_bytes.publish(peak);
  frame.peak_resets.publish(resets);
  frame.mark(has_memory);
}

/// Live bytes have gone from `start` to `peak` during the frame's call.
[[gnu::always_inline]] inline void raise_peak(Frame& frame, LiveBytes start, LiveBytes peak,
                                              std::uint64_t resets) noexcept {
  if (!has_peaks(frame)) return begin_peaks(frame, start, peak, resets);
  const std::uint64_t highest = frame.peak_bytes.bytes.own();
  if (peak.bytes < highest) return;
  if (peak.bytes > highest) frame.peak_bytes.publish(peak);
  frame.peak_resets.publish(resets);
}

/// Lets the frame below `frame` know of a peak reached inside it.
inline void propagate_peak(const Frame& frame, Frame& below) noexcept {
  if (!frame.has(has_memory) || frame.has(is_resumed)) return;
  raise_peak(below, frame.start_bytes.get(), frame.peak_bytes.get(), frame.peak_resets.get());
}

/// Does for the innermost call what its mark `has_memory` asks for, and goes on to end it. Set before any frame has
/// that mark.
inline constinit std::atomic<void (*)(ThreadCells& thread, Token token, Frame* top, std::uint64_t marks) noexcept>
    leave_with_peaks{nullptr};

}  // namespace observatory::detail
