#include "platform/exit_guard.h"

#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <span>
#include <string_view>

#include "platform/kernel_file.h"
#include "platform/signal_blocker.h"

namespace observatory::detail {
namespace {

constinit std::atomic<bool> main_thread_exits{false};
constinit std::atomic<bool> lock_is_awaited{false};

#if defined(__GLIBC__) && !defined(__SANITIZE_ADDRESS__) && !defined(OBS_DETAIL_THREAD_SANITIZER)

constexpr long probe_wait_ms = 100;
constexpr long look_interval_ms = 50;
/// For how long exit() must be seen to wait for the lock, and how long it may take where /proc does not say what it
/// does.
constexpr long seen_stuck_ms = 150;
constexpr long unseen_stuck_ms = 5000;

constinit std::atomic<int> status_of_exit{EXIT_FAILURE};
constinit std::atomic<int> probe_thread{0};

/// Not a point of cancellation, which would be the main thread's.
void pause_ms(long ms) noexcept {
  const timespec length{0, ms * 1'000'000};
  syscall(SYS_nanosleep, &length, nullptr);
}

/// Unlike pthread_create() this needs no heap. The thread shares its creator's thread-local storage, and blocks
/// signals.
int start_bare_thread(int (*body)(void*)) noexcept {
  constexpr std::size_t stack_bytes = std::size_t{256} << 10U;
  constexpr int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM;
  void* stack = mmap(nullptr, stack_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  const SignalBlocker blocker;
  return stack == MAP_FAILED ? -1 : clone(body, static_cast<char*>(stack) + stack_bytes, flags, nullptr);
}

/// A handler blocks its own signal while it runs.
bool may_be_in_handler() noexcept {
  sigset_t blocked{};
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action {};
    if (sigismember(&blocked, number) != 1 || sigaction(number, nullptr, &action) != 0) continue;
    const bool was_reset = (static_cast<unsigned>(action.sa_flags) & SA_RESETHAND) != 0;
    if (was_reset || (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN)) return true;
  }
  return false;
}

int probe_allocator(void* /*none*/) noexcept {
  mallopt(0, 0);  // This takes the main heap's lock, and sets no option.
  lock_is_awaited = false;
  return 0;
}

/// The system call that a thread is blocked in and its first argument, which for a lock is its address.
std::string_view blocking_call(int thread, std::span<char> buffer) noexcept {
  std::snprintf(buffer.data(), buffer.size(), "/proc/self/task/%d/syscall", thread);
  const std::string_view line = read_kernel_line(buffer.data(), buffer);
  return line.substr(0, line.find(' ', line.find(' ') + 1));
}

int watch_exit(void* /*none*/) noexcept {
  for (long stuck_ms = 0; lock_is_awaited; pause_ms(look_interval_ms)) {
    std::array<char, 64> first{};
    std::array<char, 64> second{};
    const std::string_view call = blocking_call(getpid(), first);
    const bool waits_with_probe = call != "running" && call == blocking_call(probe_thread, second);
    stuck_ms = waits_with_probe ? stuck_ms + look_interval_ms : 0;
    if (stuck_ms <= (call.empty() ? unseen_stuck_ms : seen_stuck_ms)) continue;
    fcloseall();  // In glibc this is what exit() does last: it flushes, and frees nothing.
    _exit(status_of_exit);
  }
  return 0;
}

void check_allocator() noexcept {
  if (!may_be_in_handler()) return;
  lock_is_awaited = true;
  probe_thread = start_bare_thread(probe_allocator);
  if (probe_thread < 0) lock_is_awaited = false;
  for (long ms = 0; ms < probe_wait_ms && lock_is_awaited; ++ms) pause_ms(1);
  if (!lock_is_awaited) return;
  start_bare_thread(watch_exit);
  on_exit([](int status, void* /*none*/) { status_of_exit = status; }, nullptr);
}

#else

void check_allocator() noexcept {}  // Other allocators lock whatever the number of threads.

#endif

/// exit() destroys its thread's thread-local objects before anything else.
struct ExitNotice {
  ExitNotice() = default;
  ExitNotice(const ExitNotice&) = delete;
  ExitNotice& operator=(const ExitNotice&) = delete;
  ~ExitNotice() {
    main_thread_exits = true;
    check_allocator();
  }
};

}  // namespace

void guard_exit() noexcept {
  if (syscall(SYS_gettid) != getpid()) return;
  static thread_local const ExitNotice notice;
}

bool exit_has_begun() noexcept { return main_thread_exits; }
bool exit_interrupted_allocator() noexcept { return lock_is_awaited; }

}  // namespace observatory::detail
