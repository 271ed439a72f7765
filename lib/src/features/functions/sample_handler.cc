#include "features/functions/sample_handler.h"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "features/functions/function_trees.h"
#include "features/functions/thread_samplers.h"
#include "platform/sample_signal.h"
#include "platform/this_thread.h"
#include "recorder/profiling_switch.h"
#include "recorder/stacks/has_profiler.h"
#include "recorder/stacks/openers.h"
#include "recorder/threads.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): ThreadSanitizer's own name.
extern "C" __attribute__((weak, visibility("default"))) void __tsan_init();

namespace observatory::detail {
namespace {

std::optional<PlaceInCall> place_in_call(const ThreadState& thread, std::int64_t now_ns) noexcept {
  const Frame& frame = *thread.top.get();
  const Node& node = *frame.node.get();
  if (node.path == &root_path || !frame.started() || clock_is_manual()) return std::nullopt;
  PlaceInCall place{node.untimed_calls.get(), now_ns - frame.wall_start_ns(thread.clock.get().offset_ns())};
  node.durations.read_bins([&](std::uint32_t /*bin*/, std::uint64_t count) { place.calls_before += count; });
  return place;
}

void take_sample(const Interruption& interruption) noexcept {
  const WeighedSignal signal = weigh_signal(interruption);
  if (signal.weights.here_ns <= 0 && signal.weights.unplaced_ns == 0) return;
  const ThreadState* thread = state_in_signal_handler();
  const bool had_room = sample_buffer.load()->add([&](FunctionSample& sample) {
    sample.path = thread == nullptr ? &root_path : thread->top.get()->node.get()->path;
    sample.thread = static_cast<std::uint32_t>(os_thread_id());
    sample.at_ns = wall_ns();
    sample.cpu_ns = static_cast<std::uint64_t>(std::max<std::int64_t>(signal.weights.here_ns, 0));
    sample.unplaced_ns = static_cast<std::uint64_t>(signal.weights.unplaced_ns);
    sample.place = thread != nullptr && signal.is_by_ticks_alone ? place_in_call(*thread, sample.at_ns) : std::nullopt;
    sample.unmarked_thread = thread == nullptr ? std::optional(raw_thread_name()) : std::nullopt;
    obs_detail_profiler.walk_stack(interruption.registers, openers_of(*sample.path), sample.stack);
  });
  if (!had_room) has_dropped_samples = true;
}

/// The loader would otherwise do so in the handler, which takes more stack than a walk.
[[gnu::noinline]] void bind_the_handlers_calls(const ucontext_t& here) noexcept {
  SampledStack unused;
  asm volatile("" : : "r"(state_in_signal_handler()), "r"(raw_thread_name()[0]), "r"(monotonic_ns()));
  obs_detail_profiler.walk_stack(here, {}, unused);
}

}  // namespace

bool install_sample_handler() {
  if (!has_profiler_for(&Profiling::functions)) return false;
  if (&__tsan_init != nullptr) {
    return decline_profiling("Functions are not sampled: ThreadSanitizer delays signals", "Build without it.");
  }
  if (sample_buffer == nullptr) sample_buffer = FunctionSamples::make();
  if (sample_buffer == nullptr) {
    record_problem(ProblemKind::out_of_memory);
    return false;
  }
  return take_sample_signal(take_sample, bind_the_handlers_calls) ||
         decline_profiling(
             "Functions are not sampled: the program handles SIGURG, and has since taken SIGWINCH too",
             "Leave one at its default, or switch sampling on after the program's handlers are in place.");
}

}  // namespace observatory::detail
