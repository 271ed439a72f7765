// Ends phases. The usual call takes no lock, allocates nothing and reads the clock once.
#include <observatory/detail/recording.h>

#include <cstdint>

#include "recorder/fast_leave.h"
#include "recorder/frame_peaks.h"
#include "recorder/observers.h"
#include "recorder/suppress_recording.h"
#include "recorder/thread_clock.h"
#include "recorder/transitions.h"

namespace observatory::detail {
namespace {

/// Marks that ask for nothing at the end of a call too short for the trace.
constexpr std::uint64_t context_marks = is_detached | has_origin;

[[gnu::always_inline]] inline bool try_log_leave(ThreadState& thread, Stamp now) noexcept {
  if (!thread.log.has_room()) [[unlikely]]
    return false;
  thread.log.append(now);
  return true;
}

[[gnu::hot, gnu::noinline]] void leave_only_capture(ThreadState& thread, Token token, Frame* top,
                                                    std::uint64_t marks) noexcept {
  leave_capture(thread, top, token, marks, [](const Ending& /*ending*/) { return true; });
}

[[gnu::hot, gnu::noinline]] void leave_under_context(ThreadState& thread, Token token, Frame* top,
                                                     std::uint64_t marks) noexcept {
  leave_top(
      thread, top, token, marks, [&](const Ending& ending) __attribute__((always_inline)) {
        return (marks & is_captured) == 0 || try_log_leave(thread, ending.now);
      });
}

[[gnu::hot, gnu::noinline]] void leave_logged(ThreadState& thread, Token token, Frame* top) noexcept {
  leave_top(
      thread, top, token,
      0, [&](const Ending& ending) __attribute__((always_inline)) { return try_log_leave(thread, ending.now); });
}

[[gnu::noinline]] void leave_generally(ThreadState& thread, Token token, const Frame* top) noexcept {
  if (top->bare_token() != token || thread.fast_limit.get() == nullptr) return end_phase(token);
  const SuppressRecording suppress;
  close_top(thread, Transition(thread).now());
}

/// `marks` has higher bits too if the call is not the innermost one.
[[gnu::always_inline]] inline void leave_marked(ThreadState& thread, Token token, Frame* top,
                                                std::uint64_t marks) noexcept {
  const auto has_only = [&](std::uint64_t allowed) { return (marks & ~allowed) == 0; };
  if (marks == is_captured) return leave_logged(thread, token, top);
  if ((marks & has_memory) != 0 && has_only(context_marks | is_captured | is_capture | has_detail | has_memory)) {
    return leave_with_peaks.load(std::memory_order_relaxed)(thread, token, top, marks);
  }
  if (has_only(context_marks | is_captured)) return leave_under_context(thread, token, top, marks);
  if ((marks & is_capture) != 0 && has_only(context_marks | is_capture | has_detail)) {
    return leave_only_capture(thread, token, top, marks);
  }
  leave_generally(thread, token, top);
}

}  // namespace

[[gnu::noinline]] void leave_at_last_stamp(ThreadState& thread, Token token) noexcept {
  const Transition transition(thread, thread.last_stamp.get());
  if (thread.top.get()->bare_token() != token) return end_phase(token);
  const SuppressRecording suppress;
  close_top(thread, thread.last_stamp.get());
}

extern "C" [[gnu::hot]] OBS_DETAIL_API void obs_detail_leave(ThreadCells* cells, Token token) noexcept {
  auto& thread = *static_cast<ThreadState*>(cells);
  const std::uint32_t flags = thread.flags.load(std::memory_order_relaxed);
  Frame* top = thread.top.get();
  if (flags != 0) [[unlikely]] {
    if (flags != sampled_clock || top->token.get() != token) return end_phase(token);
    return pop_untimed(thread, top, top->node.get());
  }
  if (const std::uint64_t marks = top->token.get() ^ token) [[unlikely]]
    return leave_marked(thread, token, top, marks);
  leave_top(thread, top, token, 0, [](const Ending& /*ending*/) { return true; });
}

}  // namespace observatory::detail
