#include "platform/sample_signal.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <ctime>

#include "platform/clocks.h"
#include "platform/scheduler.h"
#include "platform/this_thread.h"

namespace observatory::detail {
namespace {

// Unlike SIGPROF both are ignored by default, so one that comes late, or after the host has reset it, kills nothing.
// SIGURG cannot be shared: Go sends it to a thread, where it would be lost if one of ours was pending.
constexpr int first_signal = SIGURG;
constexpr int shared_signal = SIGWINCH;
constexpr std::uintptr_t stack_bytes_for_a_sample = 8192;

constinit std::atomic<int> sample_signal{first_signal};
constinit std::atomic<SampleHandler> sample_handler{nullptr};
constinit struct sigaction hosts_action {};
// A handler that has replaced ours may call it, so ours must never call that one.
constinit bool shared_signal_was_replaced = false;

bool has_handler(const struct sigaction& action) noexcept {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

struct sigaction action_of(int signal) noexcept {
  struct sigaction action {};
  sigaction(signal, nullptr, &action);
  return action;
}

/// An alternate stack may have been sized for the host's handlers alone.
bool lacks_stack(const ucontext_t& interrupted) noexcept {
  const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  const std::uintptr_t room = here - reinterpret_cast<std::uintptr_t>(interrupted.uc_stack.ss_sp);
  return room < interrupted.uc_stack.ss_size && room < stack_bytes_for_a_sample;
}

/// The kernel puts the two side by side. A handler that has replaced ours may call it with the signal's number alone.
bool are_from_kernel(const siginfo_t* info, const void* context) noexcept {
#ifdef __aarch64__
  constexpr std::uintptr_t distance = -sizeof(siginfo_t);
#else
  constexpr std::uintptr_t distance = offsetof(ucontext_t, uc_sigmask) + sizeof(std::uint64_t);
#endif
  return reinterpret_cast<std::uintptr_t>(info) - reinterpret_cast<std::uintptr_t>(context) == distance;
}

bool take_pending(int signal, siginfo_t* info) noexcept {
  const std::uint64_t only = std::uint64_t{1} << (signal - 1);
  const timespec no_time{};
  return syscall(SYS_rt_sigtimedwait, &only, info, &no_time, sizeof only) > 0;
}

void on_sample_signal(int signal, siginfo_t* info, void* context) noexcept {
  if (!are_from_kernel(info, context) || !is_sample(*info)) {
    if (signal != shared_signal || !has_handler(hosts_action)) return;
    return (hosts_action.sa_flags & SA_SIGINFO) != 0 ? hosts_action.sa_sigaction(signal, info, context)
                                                     : hosts_action.sa_handler(signal);
  }
  const auto& interrupted = *static_cast<const ucontext_t*>(context);
  if (lacks_stack(interrupted)) return;
  const int error = errno;
  const bool by_timer = info->si_code == SI_TIMER;
  const bool was_blocked = sigismember(&interrupted.uc_sigmask, signal) == 1;
  sample_handler.load()({interrupted, by_timer ? 1 + static_cast<std::uint64_t>(info->si_overrun) : 0, was_blocked});
  // That of the other source would interrupt a second call.
  if (was_blocked && signal == first_signal) take_pending(signal, nullptr);
  errno = error;
}

}  // namespace

bool take_sample_signal(SampleHandler handler, void (*rehearse)(const ucontext_t& here) noexcept) noexcept {
  if (has_sample_signal()) return true;
  ucontext_t here{};
#ifdef __GLIBC__  // musl has neither this nor what the profiler needs, so sampling is declined before it comes here.
  getcontext(&here);
#endif
  // So that the loader binds this call here, and not on the stack of a handler.
  asm volatile("" : : "r"(sigismember(&here.uc_sigmask, first_signal)));
  rehearse(here);
  sample_handler = handler;
  struct sigaction action {};
  action.sa_sigaction = on_sample_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  // No handler of the host's can then jump out of ours, or find its frames on the stack.
  sigfillset(&action.sa_mask);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS}) sigdelset(&action.sa_mask, fault);
  sample_signal = action_of(first_signal).sa_handler == SIG_DFL ? first_signal : shared_signal;
  // The host may have put back a handler of ours that it had saved.
  if (const struct sigaction found = action_of(sample_signal); found.sa_sigaction != on_sample_signal) {
    if (has_handler(found) && shared_signal_was_replaced) return false;
    hosts_action = found;
  }
  // A goroutine's stack has no room for a handler.
  if (sample_signal == shared_signal) action.sa_flags |= SA_ONSTACK;
  if (has_handler(hosts_action) && (hosts_action.sa_flags & SA_RESTART) == 0) action.sa_flags &= ~SA_RESTART;
  return sigaction(sample_signal, &action, nullptr) == 0;
}

bool has_sample_signal() noexcept {
  const struct sigaction action = action_of(sample_signal);
  // signal() puts a saved handler back without its flags.
  return action.sa_sigaction == on_sample_signal && (action.sa_flags & SA_SIGINFO) != 0;
}

bool samples_with(int signal) noexcept { return signal == sample_signal && has_sample_signal(); }

bool is_sample(const siginfo_t& info) noexcept {
  if (info.si_signo != first_signal && info.si_signo != shared_signal) return false;
  return info.si_code == POLL_IN || (info.si_code == SI_TIMER && info.si_value.sival_ptr == &sample_handler);
}

void drop_pending_samples() noexcept {
  if (!has_sample_signal()) return;
  const int error = errno;
  siginfo_t info{};
  while (take_pending(sample_signal, &info)) {
    if (is_sample(info)) continue;
    syscall(SYS_rt_tgsigqueueinfo, getpid(), os_thread_id(), info.si_signo, &info);
    break;
  }
  errno = error;
}

void leave_sample_signal() noexcept {
  if (action_of(sample_signal).sa_sigaction == on_sample_signal) {
    sigaction(sample_signal, &hosts_action, nullptr);
  } else if (sample_signal == shared_signal) {
    shared_signal_was_replaced = true;
  }
}

bool blocks_sample_signal(std::uint64_t thread) noexcept {
  const bool is_own = thread == os_thread_id();
  const std::uint64_t mask =
      is_own ? blocked_signals() : read_thread_status(thread).value_or(ThreadStatus{}).blocked_signals;
  return (mask >> (sample_signal - 1) & 1) != 0 || (!is_own && waits_for_a_signal(thread));
}

std::int64_t kernel_tick_ns() noexcept {
  timespec tick{0, 1};
  clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
  return tick.tv_nsec;
}

// Raw system calls, since an older libc has these in librt.
std::optional<int> create_sample_timer(std::uint64_t thread) noexcept {
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = sample_signal;
  event.sigev_value.sival_ptr = &sample_handler;
#ifdef sigev_notify_thread_id
  event.sigev_notify_thread_id = static_cast<pid_t>(thread);
#else
  event._sigev_un._tid = static_cast<pid_t>(thread);
#endif
  int timer = 0;
  if (syscall(SYS_timer_create, static_cast<clockid_t>(cpu_clock_of(thread)), &event, &timer) != 0) return std::nullopt;
  return timer;
}

void set_sample_timer(int timer, std::int64_t first_ns, std::int64_t period_ns) noexcept {
  const auto length = [](std::int64_t ns) { return timespec{ns / 1'000'000'000, ns % 1'000'000'000}; };
  const itimerspec times{length(period_ns), length(first_ns)};
  syscall(SYS_timer_settime, timer, 0, &times, nullptr);
}

void delete_sample_timer(int timer) noexcept { syscall(SYS_timer_delete, timer); }

void* open_sample_event(std::uint64_t thread, std::int64_t period_ns) noexcept {
  // A filter may answer this call by killing the process, as systemd's does.
  if (read_thread_status(os_thread_id()).value_or(ThreadStatus{}).may_have_filter) return nullptr;
  perf_event_attr wanted{};
  wanted.size = sizeof wanted;
  wanted.type = PERF_TYPE_SOFTWARE;
  wanted.config = PERF_COUNT_SW_TASK_CLOCK;
  wanted.sample_period = static_cast<std::uint64_t>(period_ns);
  // Also where it is allowed: a signal that comes inside a system call can make that fail.
  wanted.exclude_kernel = wanted.exclude_hv = 1;
  const auto file = static_cast<int>(syscall(SYS_perf_event_open, &wanted, thread, -1, -1, PERF_FLAG_FD_CLOEXEC));
  if (file < 0) return nullptr;
  const f_owner_ex owner{F_OWNER_TID, static_cast<pid_t>(thread)};
  const bool signals = fcntl(file, F_SETOWN_EX, &owner) == 0 && fcntl(file, F_SETSIG, sample_signal.load()) == 0 &&
                       fcntl(file, F_SETFL, O_ASYNC) == 0;
  // A mapping keeps it open.
  void* event = signals ? mmap(nullptr, 1, PROT_READ, MAP_SHARED, file, 0) : MAP_FAILED;
  close(file);
  return event == MAP_FAILED ? nullptr : event;
}

void close_sample_event(void* event) noexcept { syscall(SYS_munmap, event, 1); }

}  // namespace observatory::detail
