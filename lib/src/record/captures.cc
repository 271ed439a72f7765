#include "record/captures.h"

#include <observatory/capture.h>

#include <memory>

#include "collect/describe.h"
#include "collect/metric_list.h"
#include "record/memory.h"
#include "record/run_recorder.h"
#include "record/slowest.h"
#include "record/spares.h"
#include "record/threads.h"
#include "record/transitions.h"
#include "record/unobserved.h"

namespace observatory::detail {
namespace {

// Each transition is told to every open Capture, so their number bounds its cost.
constexpr std::size_t most_nested_captures = 64;

Token open_capture(ThreadState& thread, const Path* parent, Name& name) {
  if (thread.captures.size() >= most_nested_captures) {
    note(Fault::capture_limit, name.text);
    return open_phase(thread, parent, name);
  }
  std::unique_ptr<RunRecorder> recorder = thread.spare_captures.take();
  thread.captures.reserve(most_nested_captures);
  const Token token = open_phase(thread, parent, name);
  if (token == 0) return 0;
  Frame& frame = *thread.top.get();
  frame.mark(is_capture);
  recorder->begin(name, frame.started());
  thread.captures.push_back(recorder.release());
  thread.update_fast_limit();
  return token;
}

Snapshot snapshot_of_run(const RunRecorder& recorder, std::uint64_t duration_ns) {
  Snapshot run;
  describe_process(run);
  // A Capture reads the clock itself, so its times are no estimates.
  if (run.clock == "sampled") run.clock = wall_clock_name();
  run.elapsed_ns = duration_ns;
  run.phases = recorder.tree();
  run.metrics = counter_metrics(recorder.counter_sums().counters);
  return run;
}

}  // namespace

Token enter_capture(const std::uint32_t* path, std::string_view name, std::string_view text) noexcept {
  ThreadState* thread = ready_thread();
  if (thread == nullptr) return 0;
  const Unobserved unobserved;
  Token token = 0;
  try_allocating([&] {
    token = open_capture(*thread, path == nullptr ? nullptr : &path_by_id(*path), intern_name(name));
    if (token != 0 && !text.empty()) set_frame_detail(*thread, *thread->top.get(), CleanText(text).view());
  });
  return token;
}

Snapshot finish_capture(Token token) noexcept {
  Snapshot run;
  end_phase(token, &run);
  hand_to_host(run);
  return run;
}

void finish_recorder(ThreadState& thread, std::uint64_t duration_ns, Snapshot* result) noexcept {
  std::unique_ptr<RunRecorder> recorder(thread.captures.back());
  thread.captures.pop_back();
  thread.update_fast_limit();
  if (!recorder->failed()) {
    try_allocating([&] {
      if (result != nullptr) *result = snapshot_of_run(*recorder, duration_ns);
      offer_run(*thread.top.get(), thread.id, *recorder, duration_ns);
    });
  }
  thread.spare_captures.give(std::move(recorder));
}

}  // namespace observatory::detail
