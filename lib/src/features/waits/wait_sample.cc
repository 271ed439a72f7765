#include "features/waits/wait_sample.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <span>
#include <string_view>

#include "base/locks.h"
#include "base/utf8.h"
#include "platform/scheduler.h"
#include "recorder/clock/wall_clock.h"
#include "recorder/stack_copy.h"
#include "recorder/stacks/openers.h"
#include "recorder/stacks/program_stack.h"

namespace observatory::detail {
namespace {

/// Copies a part of the stack at a time, and then checks that its thread has not run.
class BlockedStack final : public StackReader {
 public:
  BlockedStack(CpuClock clock, std::int64_t cpu_ns) noexcept : clock_(clock), cpu_ns_(cpu_ns) {}

  std::optional<std::uintptr_t> word_at(std::uintptr_t address) noexcept override {
    if (address - start_ >= size_) {
      start_ = address;
      size_ = copy_own_memory(address, std::as_writable_bytes(std::span(words_)));
      if (read_cpu_ns(clock_) != cpu_ns_) size_ = 0;
    }
    return size_ == 0 ? std::nullopt : std::optional(words_[(address - start_) / sizeof address]);
  }

 private:
  CpuClock clock_;
  std::int64_t cpu_ns_;
  std::uintptr_t start_ = 0;
  std::size_t size_ = 0;
  std::array<std::uintptr_t, 512> words_{};
};

/// Locks and conditions all wait on futexes, so the innermost functions must tell them apart.
void classify_futex(WaitSample& sample, SampledStack stack) {
  stack.depth = std::min(stack.depth, 3U);
  stack.opener = {};
  std::string names;
  for (const std::uint32_t number : function_names().numbers_of(stack, root_path)) {
    names += ' ' + function_names().describe(number).name;
  }
  const auto has = [&](std::string_view part) { return names.find(part) != std::string::npos; };
  // Other libraries have layouts of their own.
  const bool is_of_c_library = !names.ends_with(" syscall");
  if (has("pthread_rwlock")) {
    sample.read_holder = read_rwlock_writer;
  } else if (is_of_c_library && sample.futex.is_like_mutex && !has("pthread_barrier") &&
             (sample.futex.is_like_lock || read_mutex_owner(sample.futex.address) != 0)) {
    sample.read_holder = read_mutex_owner;
  }
  if (sample.read_holder != nullptr || has("Mutex::Lock") || has("Mutex::lock") || has("RwLock::")) {
    sample.kind = WaitKind::lock;
  }
}

}  // namespace

const Path& innermost_path(ThreadState* thread) noexcept {
  if (thread == nullptr) return root_path;
  const DeferredReclaimer::ReadGuard guard(thread->reclaimer);
  const Frame* top = innermost_frame(*thread, *thread->stack.load());
  return top == nullptr ? root_path : *top->node.read()->path;
}

std::optional<WaitSample> sample_wait(std::uint64_t id, ThreadState* thread, const Path& path, const BlockedCall& call,
                                      std::int64_t cpu_ns) {
  WaitSample sample{&path, call.kind(), wall_ns()};
  // Many waits are short, so what could change is copied at once. One that has ended even so has its kind alone, and a
  // lock cannot then be told from a condition.
  BlockedStack copy(cpu_clock_of(id), cpu_ns);
  const bool goes_on = copy.word_at(call.frame.stack_pointer / 8 * 8).has_value();
  if (!goes_on && call.futex()) return std::nullopt;
  if (const std::string object = goes_on ? call.object(id) : ""; !object.empty()) {
    sample.object = CleanText::name(object).view();
  }
  SampledStack stack;
  {
    const std::lock_guard lock(locks->loader);
    obs_detail_profiler.walk_from(call.frame, &copy, openers_of(*sample.path), stack);
  }
  if (const std::optional<FutexWait> futex = call.futex()) {
    sample.futex = *futex;
    classify_futex(sample, stack);
  }
  sample.stack = program_stack_of(stack, *sample.path);
  if (std::array<char, 32> name{}; thread == nullptr)
    function_names().add_thread_row(sample.stack, read_thread_name(id, name));
  return sample;
}

}  // namespace observatory::detail
