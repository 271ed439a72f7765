#include "recorder/frame.h"

namespace observatory::detail {

// NOLINTNEXTLINE(bugprone-unhandled-self-assignment): each cell is only read and written back.
Frame& Frame::operator=(const Frame& from) noexcept {
  token.set(from.token.read());
  node.set(from.node.read());
  start.store(from.start.load(std::memory_order_acquire), std::memory_order_relaxed);  // Pairs with push_frame().
  start_bytes.publish(from.start_bytes.get());
  peak_bytes.publish(from.peak_bytes.get());
  peak_resets.set(from.peak_resets.read());
  outer_bytes.publish(from.outer_bytes.get());
  detail.set(from.detail.read());
  wall_start.set(from.wall_start.read());
  resumed_ns.set(from.resumed_ns.read());
  origin.set(from.origin.read());
  return *this;
}

}  // namespace observatory::detail
