// What capture.h calls.
#include <observatory/capture.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "features/captures/run_recorder.h"
#include "features/captures/slowest.h"
#include "platform/cancellation_guard.h"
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
  if (thread.observer_pool.empty() || thread.observers.capacity() == thread.observers.size()) {
    if (!may_allocate_for(name.text)) return 0;
    use_feature(FeatureId::captures, captures_feature());
    reserve_observers(thread, 1);
  }
  std::unique_ptr<RunRecorder> recorder = thread.observer_pool.take<RunRecorder>();
  const Token token = open_phase(thread, origin, name);
  if (token == 0) {
    thread.observer_pool.give(std::move(recorder));
    return 0;
  }
  Frame& frame = *thread.top.get();
  frame.mark(is_capture);
  recorder->begin(*frame.node.get()->path, frame.started());
  push_observer(thread, std::move(recorder));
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
    Name* stored = thread->recent_names.find(name);
    if (stored == nullptr) stored = try_intern_name(name);
    if (stored != nullptr) token = open_capture(*thread, origin, *stored);
    if (token == 0) return;
    thread->top.get()->node.get()->path->add_opener(caller);
    if (text.empty()) return;
    set_frame_detail(*thread, *thread->top.get(), text);
  });
  return token;
}

/// Opens a Capture inside no other, where this thread has had one before. Zero if it cannot.
[[gnu::always_inline]] inline Token try_enter_capture(ThreadState& thread, const Name& name, std::string_view text,
                                                      const void* caller) noexcept {
  Frame* top = thread.top.get();
  Frame* limit = thread.fast_limit.get();
  if (thread.has(any_flag) || top >= limit) return 0;
  FastPathGuard guard(thread, limit);
  Frame& frame = *(top + 1);
  Node& outer = *top->node.get();
  Node* node = outer.children.find(name.id);
  Token token = 0;
  if (thread.observer_pool.empty() || thread.observers.capacity() == 0 ||
      (!text.empty() && frame.detail.get() == nullptr) ||
      !try_begin_call<Logged::no>(thread, top, outer, {node, is_capture}, token)) [[unlikely]] {
    return 0;
  }
  std::unique_ptr<RunRecorder> recorder = thread.observer_pool.take<RunRecorder>();
  recorder->begin(*node->path, thread.last_stamp.get());
  push_observer(thread, std::move(recorder), guard);
  node->path->add_opener(caller);
  if (!text.empty()) write_detail(thread, frame, text);
  return token;
}

}  // namespace

[[gnu::hot]] Token enter_capture_on(ThreadCells& cells, const Origin* origin, std::string_view name,
                                    std::string_view text) noexcept {
  auto& thread = static_cast<ThreadState&>(cells);
  const Name* known = origin == nullptr ? thread.recent_names.find_recent(name) : nullptr;
  const Token token = known == nullptr ? 0 : try_enter_capture(thread, *known, text, __builtin_return_address(0));
  return token != 0 ? token : enter_capture_slowly(origin, name, text, __builtin_return_address(0));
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
  end_phase(token, result);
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
