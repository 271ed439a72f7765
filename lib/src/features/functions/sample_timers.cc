#include "features/functions/sample_timers.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <ctime>
#include <mutex>
#include <new>

#include "base/hash_index.h"
#include "platform/scheduler.h"
#include "features/functions/sample_buffer.h"
#include "recorder/process_state.h"
#include "recorder/thread_list.h"
#include "recorder/threads.h"
#include "recorder/registry/problems.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): ThreadSanitizer's own name.
extern "C" __attribute__((weak, visibility("default"))) void __tsan_init();

namespace observatory::detail {
namespace {

// Unlike SIGPROF it is ignored by default, so one that comes late, or after the host has reset it, kills nothing.
constexpr int sample_signal = SIGURG;
constexpr long sample_period_ns = 10'000'000;

constinit std::atomic<bool> some_thread_began_to_block{false};

/// A handler of the host's is running there, on a stack that was sized for it alone.
bool is_on_alternate_stack(const ucontext_t& interrupted) noexcept {
  const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  return here - reinterpret_cast<std::uintptr_t>(interrupted.uc_stack.ss_sp) < interrupted.uc_stack.ss_size;
}

[[gnu::noinline]] void take_sample(const siginfo_t& info, const ucontext_t& interrupted) noexcept {
  const ThreadState* thread = state_in_signal_handler();
  if (thread == nullptr) return;
  const Path& path = *thread->top.get()->node.get()->path;
  std::array<std::uintptr_t, Path::max_openers> openers{};
  for (std::size_t i = 0; i < openers.size(); ++i) openers[i] = path.openers[i].load(std::memory_order_relaxed);
  sample_buffer.load()->add([&](FunctionSample& sample) {
    sample.path = &path;
    sample.cpu_ns = (1 + static_cast<std::uint64_t>(info.si_overrun)) * sample_period_ns;
    obs_detail_profiler.walk_stack(interrupted, openers, sample.stack);
  });
}

void on_sample_signal(int /*signal*/, siginfo_t* info, void* context) noexcept {
  const auto& interrupted = *static_cast<const ucontext_t*>(context);
  if (info->si_code != SI_TIMER || is_on_alternate_stack(interrupted)) return;
  const int error = errno;
  if (sigismember(&interrupted.uc_sigmask, sample_signal) == 1) {
    // The thread has blocked it since it got its timer, and a call such as ppoll() has now let it through.
    const itimerspec stopped{};
    syscall(SYS_timer_settime, info->si_timerid, 0, &stopped, nullptr);
    some_thread_began_to_block = true;
  } else {
    take_sample(*info, interrupted);
  }
  errno = error;
}

enum class SignalOwner { nobody, library, host };

SignalOwner sample_signal_owner() noexcept {
  struct sigaction action {};
  sigaction(sample_signal, nullptr, &action);
  if (action.sa_sigaction == on_sample_signal) return SignalOwner::library;
  return action.sa_handler == SIG_DFL ? SignalOwner::nobody : SignalOwner::host;
}

bool decline_functions(std::string_view cause, std::string_view remedy) noexcept {
  record_problem(ProblemKind::profiling_declined, cause, remedy);
  return false;
}

bool decline_for_hosts_handler() noexcept {
  return decline_functions("Functions are not sampled: the program handles or ignores SIGURG itself",
                           "Leave that signal at its default.");
}

void decline_for_blocked_signal() noexcept {
  decline_functions("Functions are not sampled on a thread that blocks SIGURG",
                    "Take that signal out of the mask of the threads that record.");
}

/// Its pages are zero, which is an empty one, and take no memory until they are used.
bool make_sample_buffer() noexcept {
  if (sample_buffer != nullptr) return true;
  void* memory = mmap(nullptr, sizeof(SampleBuffer), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory != MAP_FAILED) sample_buffer = static_cast<SampleBuffer*>(memory);
  if (memory == MAP_FAILED) record_problem(ProblemKind::out_of_memory);
  return memory != MAP_FAILED;
}

/// The loader would otherwise do so in the handler, which takes more stack than a walk.
[[gnu::noinline]] void bind_the_walks_calls() noexcept {
  ucontext_t here;
  SampledStack unused;
  getcontext(&here);
  asm volatile("" : : "r"(sigismember(&here.uc_sigmask, sample_signal)), "r"(state_in_signal_handler()));
  obs_detail_profiler.walk_stack(here, {}, unused);
}

// Raw system calls, since an older libc has these in librt. Under the thread list's lock.
void delete_sample_timer(ThreadState& thread) noexcept {
  if (thread.sample_timer) syscall(SYS_timer_delete, *thread.sample_timer);
  thread.sample_timer.reset();
}

/// Random, so that threads which live for less than a period get their share. It is a whole number of the kernel's
/// ticks, since a timer fires only at the tick after it is due.
long time_to_first_sample_ns(const ThreadState& thread) noexcept {
  timespec tick{0, 1};
  clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
  const std::uint64_t random = mix(mix(thread.serial, thread.id), static_cast<std::uint64_t>(wall_ns()));
  return 1 + static_cast<long>(random % sample_period_ns) / tick.tv_nsec * tick.tv_nsec;
}

bool create_sample_timer(ThreadState& thread) noexcept {
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = sample_signal;
  event._sigev_un._tid = static_cast<pid_t>(thread.id);
  int timer = 0;
  // A thread that has just ended needs none.
  if (syscall(SYS_timer_create, thread.cpu_clock, &event, &timer) != 0) return errno == EINVAL;
  thread.sample_timer = timer;
  const itimerspec times{{0, sample_period_ns}, {0, time_to_first_sample_ns(thread)}};
  return syscall(SYS_timer_settime, timer, 0, &times, nullptr) == 0 || errno == ESRCH;
}

}  // namespace

bool install_sample_handler() noexcept {
  if (&obs_detail_profiler == nullptr) {
    return decline_functions("Functions are not sampled: the profiler's library is not in this program",
                             "Link observatory::profiler (pkg-config: observatory-profiler).");
  }
  if (obs_detail_profiler.walk_stack == nullptr) {
    return decline_functions("Functions are not sampled: this build has no unwinder that is safe in a signal handler",
                             "Build Observatory where there is glibc 2.35 or later.");
  }
  if (&__tsan_init != nullptr) {
    return decline_functions("Functions are not sampled: ThreadSanitizer delays signals", "Build without it.");
  }
  if (sample_signal_owner() == SignalOwner::host) return decline_for_hosts_handler();
  if (!make_sample_buffer()) return false;
  bind_the_walks_calls();
  struct sigaction action {};
  action.sa_sigaction = on_sample_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  // No handler of the host's can then jump out of ours, or find its frames on the stack.
  sigfillset(&action.sa_mask);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS}) sigdelset(&action.sa_mask, fault);
  return sigaction(sample_signal, &action, nullptr) == 0;
}

bool check_sample_handler() noexcept {
  if (some_thread_began_to_block.exchange(false)) decline_for_blocked_signal();
  const SignalOwner owner = sample_signal_owner();
  if (owner == SignalOwner::host) return decline_for_hosts_handler();
  // A daemon may reset every signal.
  return owner == SignalOwner::library || install_sample_handler();
}

void remove_sample_handler() noexcept {
  all_threads.for_each(delete_sample_timer);
  if (sample_signal_owner() != SignalOwner::library) return;
  struct sigaction action {};
  action.sa_handler = SIG_DFL;
  sigaction(sample_signal, &action, nullptr);
}

void start_sample_timer(ThreadState& thread) noexcept {
  if (!process_state.profiles_functions) return;
  // A signal that stayed pending there could reach the host's sigwait() or interrupt its ppoll().
  if ((read_thread_status(thread.id).value_or(ThreadStatus{}).blocked_signals >> (sample_signal - 1) & 1) != 0) {
    // Another thread may be inside pthread_create(). It looks again itself, at its next record.
    if (thread.id == os_thread_id()) decline_for_blocked_signal();
    return;
  }
  const std::lock_guard lock(locks->thread_list);
  if (!process_state.profiles_functions || !thread.listed || thread.sample_timer) return;
  if (create_sample_timer(thread)) return;
  decline_functions("Functions are not sampled on a thread that could get no timer",
                    "Raise the limit of pending signals (ulimit -i).");
}

void stop_sample_timer(ThreadState& thread) noexcept {
  const std::lock_guard lock(locks->thread_list);
  delete_sample_timer(thread);
}

}  // namespace observatory::detail
