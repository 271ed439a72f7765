// What capture.h calls.
#include <observatory/capture.h>

#include <memory>

#include "capture/run_recorder.h"
#include "record/memory.h"
#include "record/signal_handlers.h"
#include "record/suppress_recording.h"
#include "record/threads.h"
#include "record/transitions.h"

namespace observatory::detail {
namespace {

// Each transition is told to every open Capture, so their number bounds its cost.
constexpr std::size_t max_nested_captures = 64;

Token open_capture(ThreadState& thread, const Path* parent, Name& name) {
  if (thread.observers.size() >= max_nested_captures) {
    record_problem(ProblemKind::capture_limit, name.text);
    return open_phase(thread, parent, name);
  }
  const bool allocates = thread.observer_pool.empty() || thread.observers.capacity() < max_nested_captures;
  if (allocates && !may_allocate_for(name.text)) return 0;
  std::unique_ptr<RunRecorder> recorder = thread.observer_pool.take<RunRecorder>();
  thread.observers.reserve(max_nested_captures);
  const Token token = open_phase(thread, parent, name);
  if (token == 0) return 0;
  Frame& frame = *thread.top.get();
  frame.mark(is_capture);
  frame.node.get()->count(RecordKind::capture);
  recorder->begin(name, frame.started());
  thread.observers.push_back(recorder.release());
  thread.update_fast_limit();
  return token;
}

}  // namespace

Token enter_capture(const std::uint32_t* path, std::string_view name, std::string_view text) noexcept {
  ThreadState* thread = ready_thread_for(name);
  if (thread == nullptr) return 0;
  const SuppressRecording suppress;
  Token token = 0;
  try_allocating([&] {
    Name* stored = try_intern_name(name);
    if (stored != nullptr) token = open_capture(*thread, path == nullptr ? nullptr : &path_by_id(*path), *stored);
    if (token == 0 || text.empty()) return;
    thread->top.get()->node.get()->count(RecordKind::detail);
    set_frame_detail(*thread, *thread->top.get(), CleanText(text).view());
  });
  return token;
}

Snapshot finish_capture(Token token) noexcept {
  Snapshot run;
  end_phase(token, &run);
  count_as_live(run);
  return run;
}

}  // namespace observatory::detail
