#include "platform/sample_signal.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <ctime>

#include "platform/scheduler.h"

namespace observatory::detail {
namespace {

// Unlike SIGPROF it is ignored by default, so one that comes late, or after the host has reset it, kills nothing.
constexpr int sample_signal = SIGURG;

constinit std::atomic<SampleHandler> sample_handler{nullptr};
constinit std::atomic<bool> some_thread_began_to_block{false};

/// A handler of the host's is running there, on a stack that was sized for it alone.
bool is_on_alternate_stack(const ucontext_t& interrupted) noexcept {
  const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  return here - reinterpret_cast<std::uintptr_t>(interrupted.uc_stack.ss_sp) < interrupted.uc_stack.ss_size;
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
    sample_handler.load()(interrupted, 1 + static_cast<std::uint64_t>(info->si_overrun));
  }
  errno = error;
}

}  // namespace

SignalOwner sample_signal_owner() noexcept {
  struct sigaction action {};
  sigaction(sample_signal, nullptr, &action);
  if (action.sa_sigaction == on_sample_signal) return SignalOwner::library;
  return action.sa_handler == SIG_DFL ? SignalOwner::nobody : SignalOwner::host;
}

bool handle_sample_signal(SampleHandler handler, void (*rehearse)(const ucontext_t& here) noexcept) noexcept {
  ucontext_t here;
  getcontext(&here);
  // So that the loader binds this call here, and not on the stack of a handler.
  asm volatile("" : : "r"(sigismember(&here.uc_sigmask, sample_signal)));
  rehearse(here);
  sample_handler = handler;
  struct sigaction action {};
  action.sa_sigaction = on_sample_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  // No handler of the host's can then jump out of ours, or find its frames on the stack.
  sigfillset(&action.sa_mask);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS}) sigdelset(&action.sa_mask, fault);
  return sigaction(sample_signal, &action, nullptr) == 0;
}

void leave_sample_signal() noexcept {
  if (sample_signal_owner() == SignalOwner::library) std::signal(sample_signal, SIG_DFL);
}

bool blocks_sample_signal(std::uint64_t thread) noexcept {
  return (read_thread_status(thread).value_or(ThreadStatus{}).blocked_signals >> (sample_signal - 1) & 1) != 0;
}

bool has_stopped_a_blocked_timer() noexcept { return some_thread_began_to_block.exchange(false); }

// Raw system calls, since an older libc has these in librt.
bool create_sample_timer(std::uint64_t thread, CpuClock clock, long period_ns, std::uint64_t random,
                         std::optional<int>& timer) noexcept {
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = sample_signal;
#ifdef sigev_notify_thread_id
  event.sigev_notify_thread_id = static_cast<pid_t>(thread);
#else
  event._sigev_un._tid = static_cast<pid_t>(thread);
#endif
  int created = 0;
  if (syscall(SYS_timer_create, static_cast<clockid_t>(clock), &event, &created) != 0) return errno == EINVAL;
  timer = created;
  // Random, so that threads which live for less than a period get their share. It is a whole number of the kernel's
  // ticks, since a timer fires only at the tick after it is due.
  timespec tick{0, 1};
  clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
  const long first_ns =
      1 + static_cast<long>(random % static_cast<std::uint64_t>(period_ns)) / tick.tv_nsec * tick.tv_nsec;
  const itimerspec times{{0, period_ns}, {0, first_ns}};
  return syscall(SYS_timer_settime, created, 0, &times, nullptr) == 0 || errno == ESRCH;
}

void delete_sample_timer(std::optional<int>& timer) noexcept {
  if (timer) syscall(SYS_timer_delete, *timer);
  timer.reset();
}

}  // namespace observatory::detail
