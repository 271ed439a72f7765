// What capture.h calls.
#include <observatory/c.h>
#include <observatory/capture.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "features/captures/run_recorder.h"
#include "features/captures/slowest.h"
#include "platform/cancellation_guard.h"
#include "recorder/c_text.h"
#include "recorder/fast_enter.h"
#include "recorder/observers.h"
#include "recorder/signal_handlers.h"
#include "recorder/suppress_recording.h"
#include "recorder/threads.h"
#include "recorder/transitions.h"

namespace observatory::detail {
namespace {

// Every open Capture reads the log when it is full, so their number bounds the cost of a call.
constexpr std::size_t max_nested_captures = 64;

Token open_capture(ThreadState& thread, const Origin* origin, Name& name) {
  if (thread.observers.size() >= max_nested_captures) {
    record_problem(ProblemKind::capture_limit, name.text);
    return open_phase(thread, origin, name);
  }
  if (!thread.observers.has_spare()) {
    if (!may_allocate_for(name.text)) return 0;
    use_feature(FeatureId::captures, captures_feature());
    reserve_observers(thread, 1);
    thread.observers.add_spare(std::make_unique<RunRecorder>());
  }
  const Token token = open_phase(thread, origin, name);
  if (token == 0) return 0;
  Frame& frame = *thread.top.get();
  frame.mark(is_capture);
  FastPathGuard guard(thread, thread.fast_limit.get());
  static_cast<RunRecorder&>(open_observer(thread, guard)).begin(*frame.node.get()->path, frame.started());
  return token;
}

/// Null unless the call is a Capture that is open on this thread.
RunRecorder* recorder_of(Token token) noexcept {
  const ThreadState* thread = ready_thread_if_any();
  const Frame* frame = thread == nullptr ? nullptr : thread->find_frame(token);
  if (frame == nullptr || !frame->has(is_capture)) return nullptr;
  std::size_t place = thread->observers.size();
  for (; frame <= thread->top.get(); ++frame) place -= frame->has(is_capture) ? 1 : 0;
  return static_cast<RunRecorder*>(thread->observers[place]);
}

[[gnu::noinline]] Token enter_capture_slowly(const Origin* origin, std::string_view name, std::string_view text,
                                             const void* caller) noexcept {
  ThreadState* thread = ready_thread_for(name);
  if (thread == nullptr) return 0;
  const SuppressRecording suppress;
  Token token = 0;
  try_allocating([&] {
    if (Name* stored = try_intern_name(name)) token = open_capture(*thread, origin, *stored);
    if (token == 0) return;
    thread->top.get()->node.get()->path->add_opener(caller);
    if (text.empty()) return;
    set_frame_detail(*thread, *thread->top.get(), text);
  });
  return token;
}

/// Opens a Capture inside no other, where this thread has had one before.
[[gnu::always_inline]] inline bool try_enter_capture(ThreadState& thread, const Name& name, std::string_view text,
                                                     const void* caller, Token& token) noexcept {
  Frame* top = thread.top.get();
  Frame* limit = thread.fast_limit.get();
  if (thread.has(any_flag) || top >= limit) return false;
  FastPathGuard guard(thread, limit);
  Frame& frame = *(top + 1);
  SharedText* detail = frame.detail.get();
  if (detail == nullptr) [[unlikely]] {
    if (!text.empty()) return false;
  }
  Node& outer = *top->node.get();
  Node* node = thread.observers.has_any() ? outer.children.find(name.id) : nullptr;
  if (!try_begin_call<Logged::no>(thread, top, outer, {node, is_capture}, token)) [[unlikely]]
    return false;
  if (!thread.observers.empty()) __builtin_unreachable();  // The limit would have been the bottom.
  static_cast<RunRecorder&>(open_observer(thread, guard)).begin(*node->path, thread.last_stamp.own());
  node->path->add_opener(caller);
  if (text.empty()) return true;
  detail->set(text);
  frame.token.publish(token | is_capture | has_detail);
  thread.innermost_detail = &frame;
  return true;
}

[[gnu::always_inline]] inline Token enter_capture_here(ThreadState& thread, std::string_view name,
                                                       std::string_view text, const void* caller) noexcept {
  const Name* known = find_name_at_once(name);
  if (known == nullptr && (known = find_name(name)) == nullptr) [[unlikely]]
    return enter_capture_slowly(nullptr, name, text, caller);
  Token token = 0;
  if (try_enter_capture(thread, *known, text, caller, token)) [[likely]]
    return token;
  return enter_capture_slowly(nullptr, known->text, text, caller);
}

}  // namespace

[[gnu::hot]] Token enter_capture_on(ThreadCells& cells, const Origin* origin, std::string_view name,
                                    std::string_view text) noexcept {
  if (origin != nullptr) [[unlikely]]
    return enter_capture_slowly(origin, name, text, __builtin_return_address(0));
  return enter_capture_here(static_cast<ThreadState&>(cells), name, text, __builtin_return_address(0));
}

Snapshot finish_capture(Token token) noexcept {
  Snapshot run;
  end_phase(token, &run);
  for_each_feature(&Feature::hand_over, run);
  return run;
}

void end_described_capture(Token token, const std::function<std::string()>& describe, Snapshot* result) noexcept {
  HeldRun held;
  if (RunRecorder* recorder = recorder_of(token)) recorder->hold_in(held);
  result == nullptr ? leave(token) : end_phase(token, result);
  if (result != nullptr) for_each_feature(&Feature::hand_over, *result);
  if (!held.run) return;
  const int error = errno;
  // The function is the host's code, so it runs and frees with recording on.
  std::optional<std::string> detail;
  try {
    const CancellationGuard no_cancellation;
    detail = describe();
  } catch (...) {
    record_problem(ProblemKind::callback_failed, held.name->text);
  }
  errno = error;
  const SuppressRecording suppress;
  try_allocating([&] { keep_held_run(std::move(held), detail); });
}

}  // namespace observatory::detail

#if OBSERVATORY_ENABLED

[[gnu::hot]] obs_phase obs_begin_capture(const char* name, const char* detail) noexcept {
  namespace own = observatory::detail;
  if (!own::recording()) return {};
  const std::string_view name_text = own::view_of(name);
  const std::string_view detail_text = own::view_of(detail);
  return {own::enter_capture_here(own::current_state(), name_text, detail_text, __builtin_return_address(0))};
}

#endif
