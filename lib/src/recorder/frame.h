#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

#include "recorder/clock/stamp.h"
#include "recorder/layout.h"
#include "recorder/node.h"
#include "recorder/registry/names.h"
#include "recorder/registry/peak.h"
#include "recorder/shared_text.h"
#include "recorder/traced_call.h"

namespace observatory::detail {

/// Marks in the low bits of a frame's token. The fast way out of a phase compares the whole word with the token that
/// its Phase holds, so any mark sends it the slow way.
enum FrameMark : std::uint64_t {
  has_memory = 1,        ///< The memory cells are in use.
  has_detail = 2,        ///< `detail` holds this call's text.
  is_captured = 4,       ///< A Capture is recording it.
  is_capture = 8,        ///< It is a Capture.
  is_untimed = 16,       ///< The sampled clock ran during it.
  is_resumed = 32,       ///< It is a Task that came back, so the frame below is not its caller.
  is_detached = 64,      ///< It was started under a Context, so the frame below may not be its caller.
  has_wall_start = 128,  ///< Its thread has followed its CPU time, so `start` says nothing of the wall time.
  /// It stands for a Task that is not recorded. It has the node of the frame below, and is no call.
  is_placeholder = 256,
  was_suspended = 512,  ///< It has been away with a Task, so `resumed_ns` is set.
  has_origin = 1024,    ///< `origin` is set.
};

/// The marks for which Feature::end_marked_call() is called.
inline constexpr std::uint64_t feature_marks = has_memory | was_suspended;

/// LiveBytes that another thread may read.
struct LiveBytesCell {
  [[nodiscard]] LiveBytes get() const noexcept { return {bytes.read(), doubt.read()}; }
  /// As Cell::own(), which also lets the compiler leave out a load.
  [[nodiscard]] LiveBytes own() const noexcept { return {bytes.own(), doubt.own()}; }
  void publish(LiveBytes live) noexcept {
    doubt.publish(live.doubt);
    bytes.publish(live.bytes);
  }

  Sum bytes;
  Sum doubt;
};

/// One open call. Threads: the owner writes, as FrameHead says.
struct alignas(16) Frame : FrameHead {
  Frame() noexcept = default;
  /// Any thread may copy one, and then checks that its token has not changed.
  Frame(const Frame& from) noexcept { *this = from; }
  Frame& operator=(const Frame& from) noexcept;
  ~Frame() = default;

  // The thread's live bytes when the call began, and their highest since. Set up at the first allocation or free.
  LiveBytesCell start_bytes;
  LiveBytesCell peak_bytes;
  Sum peak_resets;            ///< How many resets there had been when the peak was reached.
  LiveBytesCell outer_bytes;  ///< Of a resumed Task: the thread's live bytes to go back to.
  Cell<SharedText*> detail;   ///< Belongs to this place in the stack, and is reused by later calls.
  Cell<Stamp> wall_start;
  Cell<std::int64_t> resumed_ns;  ///< The wall time at which it last came back.
  Cell<CallId> origin;            ///< The call whose Context it runs under.

  [[nodiscard]] Token bare_token() const noexcept { return token.get() / token_step * token_step; }
  [[nodiscard]] bool has(std::uint64_t marks) const noexcept { return (token.get() & marks) != 0; }
  void mark(std::uint64_t marks) noexcept { token.publish(token.get() | marks); }
  void set_wall_start(Stamp wall) noexcept {
    wall_start.publish(wall);
    mark(has_wall_start);
  }
  void set_origin(CallId call) noexcept {
    origin.publish(call);
    mark(has_origin);
  }
  [[nodiscard]] Stamp started() const noexcept { return {start.load(std::memory_order_relaxed)}; }
  /// Zero for a call that began under the sampled clock and that no sample has met.
  [[nodiscard]] std::uint64_t open_ns(Stamp now) const noexcept { return started() ? ns_between(started(), now) : 0; }
  /// The wall time at which it began, waits included, on a thread whose timeline is `offset_ns` ahead of that.
  [[nodiscard]] std::int64_t wall_start_ns(std::int64_t offset_ns) const noexcept {
    return has(has_wall_start) ? wall_start.get().ns() : started().ns() - offset_ns;
  }
  [[nodiscard]] const SharedText* own_detail() const noexcept { return has(has_detail) ? detail.get() : nullptr; }
  std::string_view own_detail(SharedText::Buffer& buffer) const noexcept {
    return has(has_detail) ? detail.get()->read(buffer) : std::string_view();
  }
  [[nodiscard]] Name& name() const noexcept { return *node.get()->path->name; }

  /// Whether this call is directly inside one of the same path, whose time and duration cover it.
  [[nodiscard]] bool recurses() const noexcept {
    return (this - 1)->node.get() == node.get() && !has(is_resumed | is_detached);
  }
};
static_assert(sizeof(Frame) == frame_bytes);

}  // namespace observatory::detail
