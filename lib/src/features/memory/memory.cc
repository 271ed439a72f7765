#include "features/memory/memory.h"

#include <observatory/phase.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "model/tree_walk.h"
#include "recorder/fast_leave.h"
#include "recorder/frame_peaks.h"
#include "recorder/observers.h"
#include "recorder/registry/problems.h"
#include "recorder/signal_handlers.h"
#include "recorder/suppress_recording.h"
#include "recorder/threads.h"
#include "recorder/transitions.h"

namespace observatory::detail {
namespace {

// What the host has reported of the library's own allocations on this thread.
OBS_DETAIL_TLS std::uint64_t suppressed_bytes = 0;

// Bytes that threads have freed beyond what they had live, which others must then have allocated. A thread adds its
// share in batches, and leaves out that share when it reads the sum.
constinit std::atomic<std::uint64_t> unmatched_frees{0};
OBS_DETAIL_TLS std::uint64_t own_unmatched_frees = 0;
OBS_DETAIL_TLS std::uint64_t unbatched_frees = 0;
OBS_DETAIL_TLS std::uint64_t foreign_frees_seen = 0;

void add_unmatched_free(std::uint64_t bytes) noexcept {
  constexpr std::uint64_t largest_batch = 64 << 10;
  unbatched_frees += bytes;
  // Small at first, so that little is lost when a short-lived thread exits.
  if (unbatched_frees < std::min(own_unmatched_frees / 16, largest_batch)) return;
  own_unmatched_frees += unbatched_frees;
  unmatched_frees.fetch_add(std::exchange(unbatched_frees, 0), std::memory_order_relaxed);
}

void update_doubt(ThreadState& thread) noexcept {
  thread.doubt_as_of = unmatched_frees.load(std::memory_order_relaxed);
  const std::uint64_t foreign = thread.doubt_as_of - own_unmatched_frees;
  thread.live.doubt += foreign - std::exchange(foreign_frees_seen, foreign);
}

/// Comes before a change in live bytes that is no peak.
[[gnu::always_inline]] inline void keep_start_bytes(const ThreadState& thread, Frame& frame) noexcept {
  if (!has_peaks(frame)) begin_peaks(frame, thread.live, thread.live, thread.resets.get());
}

[[gnu::always_inline]] inline void add_live_bytes(ThreadState& thread, Frame& frame, MemoryCells& cells,
                                                  std::uint64_t bytes) noexcept {
  cells.allocated_bytes.add(bytes);
  if (thread.live.bytes == 0) thread.live.doubt = 0;
  const LiveBytes before = thread.live;
  thread.live.bytes += bytes;
  raise_peak(frame, before, {before.bytes + bytes, before.doubt}, thread.resets.get());
}

[[gnu::always_inline]] inline void subtract_live_bytes(ThreadState& thread, Frame& frame,
                                                       std::uint64_t bytes) noexcept {
  keep_start_bytes(thread, frame);
  thread.live.bytes -= bytes;
}

[[gnu::noinline]] void allocate_slowly(ThreadState& current, std::uint64_t bytes) noexcept {
  ThreadState* thread = bytes == 0 ? nullptr : ready_thread(current);
  if (thread == nullptr) {
    if (bytes != 0 && !SuppressRecording::active()) count_dropped_record("record_allocation()");
    suppressed_bytes += bytes;
    return;
  }
  Frame& frame = *thread->top.get();
  MemoryCells* cells = frame.node.get()->try_ensure_part<MemoryCells>();
  if (cells == nullptr) return;
  update_doubt(*thread);
  add_live_bytes(*thread, frame, *cells, bytes);
  if (thread->observers.empty()) return;
  const SuppressRecording suppress;
  try_log(*thread, LogEvent::allocate, bytes);
}

[[gnu::noinline]] void free_slowly(ThreadState& current, std::uint64_t bytes) noexcept {
  ThreadState* thread = ready_thread_if_any(current);
  const std::uint64_t freed = thread == nullptr ? 0 : std::min(bytes, thread->live.bytes);
  if (freed != bytes && !SuppressRecording::active()) add_unmatched_free(bytes - freed);
  if (freed != 0) subtract_live_bytes(*thread, *thread->top.get(), freed);
  if (thread == nullptr || bytes == 0) return;
  if (auto* cells = thread->top.get()->node.get()->try_ensure_part<MemoryCells>()) cells->freed_bytes.add(bytes);
}

void store_peaks(PeakCells& cells, const Frame& frame, const SharedText* detail) {
  const Peak above_start = Peak::above(frame.start_bytes.get(), frame.peak_bytes.get());
  cells.absolute.set(std::max(cells.absolute.get(), Peak::absolute(frame.peak_bytes.get())));
  if (!(cells.above_start.get() < above_start)) return;
  if (detail != nullptr && cells.detail.get() == nullptr && may_allocate_for(frame.name().text)) {
    cells.detail.publish(new SharedText);
  }
  if (SharedText* kept = cells.detail.get()) {
    SharedText::Buffer buffer;
    kept->set(detail == nullptr ? std::string_view() : detail->read(buffer));
  }
  cells.above_start.publish(above_start);
}

/// As finish_peaks(), for a frame that was never suspended. False if it sets a record, whose detail is to be kept.
/// Under a FastPathGuard.
template <Logged logged>
[[gnu::always_inline]] inline bool try_finish_peaks(ThreadState& thread, Frame& frame, const Node& node,
                                                    bool recurses) noexcept {
  const auto above_start = [&] { return Peak::above(frame.start_bytes.get(), frame.peak_bytes.get()); };
  const auto absolute = [&] { return Peak::absolute(frame.peak_bytes.get()); };
  // Doubt only lowers a peak, so a call whose bytes are no record needs no look at it.
  const auto try_store = [&](PeakCells & cells) __attribute__((always_inline)) {
    const std::uint64_t bytes = frame.peak_bytes.bytes.own();
    if (cells.above_start.own() < Peak::absolute({bytes - frame.start_bytes.bytes.own()})) [[unlikely]] {
      if (cells.above_start.own() < above_start()) return false;
    }
    if (cells.absolute.own() < Peak::absolute({bytes})) [[unlikely]]
      cells.absolute.set(std::max(cells.absolute.own(), absolute()));
    return true;
  };
  if (!recurses) {
    MemoryCells* cells = node.parts.find<MemoryCells>();
    if (cells == nullptr || !try_store(cells->peaks)) return false;
    const std::uint64_t resets = frame.peak_resets.own();
    if (resets != 0 && resets == thread.resets.own() && !try_store(cells->recent_peaks)) return false;
  }
  if constexpr (logged == Logged::yes) {
    if (!thread.log.has_room()) return false;
    const SharedText* detail = innermost_detail(thread);
    thread.log.append(LogEvent::peak, above_start(), absolute(), detail);
    note_logged_detail(thread, detail);
  }
  raise_peak(*(&frame - 1), frame.start_bytes.own(), frame.peak_bytes.own(), frame.peak_resets.own());
  return true;
}

[[gnu::hot, gnu::noinline]] void finish_peaks_and_leave_phase(ThreadState& thread, Token token, Frame* top) noexcept {
  leave_top(
      thread, top, token, 0, [&](const Ending& ending) __attribute__((always_inline)) {
        return try_finish_peaks<Logged::no>(thread, *top, ending.node, ending.recurses);
      });
}

[[gnu::hot, gnu::noinline]] void finish_peaks_and_leave_capture(ThreadState& thread, Token token, Frame* top) noexcept {
  // A run that is discarded needs no peak in its log.
  leave_capture(
      thread, top, token, 0, [&](const Ending& ending) __attribute__((always_inline)) {
        return try_finish_peaks<Logged::no>(thread, *top, ending.node, false);
      });
}

/// For a call with other marks too.
[[gnu::hot, gnu::noinline]] void finish_peaks_then_leave(ThreadState& thread, Token token) noexcept {
  Frame& frame = *thread.top.get();
  const Node& node = *frame.node.get();
  bool finished = false;
  {
    const FastPathGuard guard(thread, thread.fast_limit.get());
    finished = thread.log.frame_limit == nullptr ? try_finish_peaks<Logged::no>(thread, frame, node, frame.recurses())
                                                 : try_finish_peaks<Logged::yes>(thread, frame, node, frame.recurses());
    if (finished) frame.token.publish(frame.token.get() & ~std::uint64_t{has_memory});
  }
  finished ? obs_detail_leave(&thread, token) : end_phase(token);
}

}  // namespace

[[gnu::hot]] void finish_peaks_and_leave(ThreadCells& cells, Token token, Frame* top, std::uint64_t marks) noexcept {
  auto& thread = static_cast<ThreadState&>(cells);
  if (marks == has_memory) return finish_peaks_and_leave_phase(thread, token, top);
  if ((marks | has_detail) != (has_memory | has_detail | is_capture)) return finish_peaks_then_leave(thread, token);
  finish_peaks_and_leave_capture(thread, token, top);
}

void finish_peaks(ThreadState& thread) noexcept {
  Frame& frame = *thread.top.get();
  propagate_peak(frame, *(&frame - 1));
  const SharedText* detail = innermost_detail(thread);
  const LiveBytes peak = frame.peak_bytes.get();
  if (try_log(thread, LogEvent::peak, Peak::above(frame.start_bytes.get(), peak), Peak::absolute(peak), detail)) {
    note_logged_detail(thread, detail);
  }
  MemoryCells* cells = frame.recurses() ? nullptr : frame.node.get()->try_ensure_part<MemoryCells>();
  if (cells == nullptr) return;
  try_allocating([&] {
    store_peaks(cells->peaks, frame, detail);
    const std::uint64_t resets = thread.resets.get();
    if (resets != 0 && frame.peak_resets.get() == resets) store_peaks(cells->recent_peaks, frame, detail);
  });
}

void count_as_live(Snapshot& snapshot) noexcept {
  ThreadState* thread = suppressed_bytes == 0 ? nullptr : ready_thread_if_any();
  if (thread == nullptr) return;
  const SuppressRecording suppress;
  try_allocating([&] {
    // A copy allocates just what it keeps.
    const std::uint64_t before = suppressed_bytes;
    Snapshot copy = copy_of(snapshot);
    if (copy.since_start) copy.since_start = std::make_shared<const Snapshot>(copy_of(*copy.since_start));
    std::swap(copy, snapshot);
    keep_start_bytes(*thread, *thread->top.get());
    thread->live.bytes += suppressed_bytes - before;
  });
}

[[gnu::hot]] void allocate_on(ThreadCells& cells, std::size_t bytes) noexcept {
  auto& thread = static_cast<ThreadState&>(cells);
  if (!is_ready(thread) || bytes == 0) [[unlikely]]
    return allocate_slowly(thread, bytes);
  Frame& frame = *thread.top.get();
  MemoryCells* own = frame.node.get()->parts.find<MemoryCells>();
  if (own == nullptr || unmatched_frees.load(std::memory_order_relaxed) != thread.doubt_as_of) [[unlikely]]
    return allocate_slowly(thread, bytes);
  if (thread.log.frame_limit != nullptr && !try_log_quickly(thread, LogEvent::allocate, std::uint64_t{bytes}))
      [[unlikely]]
    return allocate_slowly(thread, bytes);
  add_live_bytes(thread, frame, *own, bytes);
}

[[gnu::hot]] void free_on(ThreadCells& cells, std::size_t bytes) noexcept {
  auto& thread = static_cast<ThreadState&>(cells);
  if (!is_ready(thread) || bytes - 1 >= thread.live.bytes) [[unlikely]]  // Also for zero bytes.
    return free_slowly(thread, bytes);
  Frame& frame = *thread.top.get();
  MemoryCells* own = frame.node.get()->parts.find<MemoryCells>();
  if (own == nullptr) [[unlikely]]
    return free_slowly(thread, bytes);
  own->freed_bytes.add(bytes);
  subtract_live_bytes(thread, frame, bytes);
}

}  // namespace observatory::detail
