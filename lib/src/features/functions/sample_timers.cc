#include "features/functions/sample_timers.h"

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <new>
#include <optional>

#include "base/hash_index.h"
#include "features/functions/function_trees.h"
#include "platform/sample_signal.h"
#include "platform/this_thread.h"
#include "recorder/registry/problems.h"
#include "recorder/stacks/openers.h"
#include "recorder/thread_list.h"
#include "recorder/threads.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): ThreadSanitizer's own name.
extern "C" __attribute__((weak, visibility("default"))) void __tsan_init();

namespace observatory::detail {
namespace {

constexpr long sample_period_ns = 10'000'000;

struct SampleTimer final : ThreadPart {
  static constexpr FeatureId feature = FeatureId::functions;

  void clear() noexcept override { timer.reset(); }

  std::optional<int> timer;  ///< Under the thread list's lock.
};

void take_sample(const ucontext_t& interrupted, std::uint64_t periods) noexcept {
  const ThreadState* thread = state_in_signal_handler();
  if (thread == nullptr) return;
  const Path& path = *thread->top.get()->node.get()->path;
  sample_buffer.load()->add([&](FunctionSample& sample) {
    sample.path = &path;
    sample.cpu_ns = periods * sample_period_ns;
    obs_detail_profiler.walk_stack(interrupted, openers_of(path), sample.stack);
  });
}

/// The loader would otherwise do so in the handler, which takes more stack than a walk.
[[gnu::noinline]] void bind_the_walks_calls(const ucontext_t& here) noexcept {
  SampledStack unused;
  asm volatile("" : : "r"(state_in_signal_handler()));
  obs_detail_profiler.walk_stack(here, {}, unused);
}

bool decline_for_hosts_handler() noexcept {
  return decline_profiling("Functions are not sampled: the program handles or ignores SIGURG itself",
                           "Leave that signal at its default.");
}

void decline_for_blocked_signal() noexcept {
  decline_profiling("Functions are not sampled on a thread that blocks SIGURG",
                    "Take that signal out of the mask of the threads that record.");
}

bool make_sample_buffer() noexcept {
  if (sample_buffer != nullptr) return true;
  sample_buffer = FunctionSamples::make();
  if (sample_buffer == nullptr) record_problem(ProblemKind::out_of_memory);
  return sample_buffer != nullptr;
}

/// Under the thread list's lock.
void delete_timer_of(ThreadState& thread) noexcept {
  if (SampleTimer* own = thread.parts.find<SampleTimer>()) delete_sample_timer(own->timer);
}

}  // namespace

bool install_sample_handler() noexcept {
  if (&obs_detail_profiler == nullptr) {
    return decline_profiling("Functions are not sampled: the profiler's library is not in this program",
                             "Link observatory::profiler (pkg-config: observatory-profiler).");
  }
  if (obs_detail_profiler.walk_stack == nullptr) {
    return decline_profiling("Functions are not sampled: this build has no unwinder that is safe in a signal handler",
                             "Build Observatory where there is glibc 2.35 or later.");
  }
  if (&__tsan_init != nullptr) {
    return decline_profiling("Functions are not sampled: ThreadSanitizer delays signals", "Build without it.");
  }
  if (sample_signal_owner() == SignalOwner::host) return decline_for_hosts_handler();
  return make_sample_buffer() && handle_sample_signal(take_sample, bind_the_walks_calls);
}

bool check_sample_handler() noexcept {
  if (has_stopped_a_blocked_timer()) decline_for_blocked_signal();
  const SignalOwner owner = sample_signal_owner();
  if (owner == SignalOwner::host) return decline_for_hosts_handler();
  // A daemon may reset every signal.
  return owner == SignalOwner::library || install_sample_handler();
}

void remove_sample_handler() noexcept {
  all_threads.for_each(delete_timer_of);
  leave_sample_signal();
}

void start_sample_timer(ThreadState& thread) noexcept {
  if (!functions_switch.is_on() || !try_allocating([&] { thread.parts.ensure<SampleTimer>(); })) return;
  // A signal that stayed pending there could reach the host's sigwait() or interrupt its ppoll().
  if (blocks_sample_signal(thread.id)) {
    // Another thread may be inside pthread_create(). It looks again itself, at its next record.
    if (thread.id == os_thread_id()) decline_for_blocked_signal();
    return;
  }
  const std::lock_guard lock(locks->thread_list);
  std::optional<int>& timer = thread.parts.find<SampleTimer>()->timer;
  if (!functions_switch.is_on() || thread.exited || !thread.listed || timer) return;
  const std::uint64_t random = mix(mix(thread.serial, thread.id), static_cast<std::uint64_t>(wall_ns()));
  if (create_sample_timer(thread.id, thread.cpu_clock, sample_period_ns, random, timer)) return;
  decline_profiling("Functions are not sampled on a thread that could get no timer",
                    "Raise the limit of pending signals (ulimit -i).");
}

void stop_sample_timer(ThreadState& thread) noexcept {
  const std::lock_guard lock(locks->thread_list);
  delete_timer_of(thread);
}

}  // namespace observatory::detail
