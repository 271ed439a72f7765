#include "platform/process_copy.h"

#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>

#include "platform/this_process.h"

namespace observatory::detail {
namespace {

constexpr itimerval time_for_an_allocation{{}, {0, 250'000}};
constexpr itimerval time_for_the_job{{}, {10, 0}};
constexpr std::size_t past_the_thread_cache_bytes = 16 << 10;

/// Runs none of the host's handlers, and leaves no core file.
void end_quietly_on_failure() noexcept {
  struct sigaction action {};
  action.sa_handler = [](int /*signal*/) { _exit(1); };
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int failure : {SIGALRM, SIGABRT, SIGSEGV, SIGBUS, SIGILL, SIGFPE}) {
    sigaction(failure, &action, nullptr);
    sigdelset(&blocked, failure);
  }
  sigprocmask(SIG_SETMASK, &blocked, nullptr);
}

[[noreturn]] void run_as_copy(void (*job)() noexcept) noexcept {
  end_quietly_on_failure();
  // The usual failure is malloc's lock, which need not hold the host up for long.
  setitimer(ITIMER_REAL, &time_for_an_allocation, nullptr);
  // Another is a failed check of glibc's, whose message would read as damage to the host's heap.
  const int saved_stderr = dup(STDERR_FILENO);
  close(STDERR_FILENO);
  void* volatile block = std::malloc(past_the_thread_cache_bytes);
  std::free(block);
  dup2(saved_stderr, STDERR_FILENO);
  setitimer(ITIMER_REAL, &time_for_the_job, nullptr);
  job();
  _exit(0);
}

}  // namespace

bool run_in_process_copy(void (*job)() noexcept) noexcept {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t id = process_id();
  const std::uint64_t cpu_ns = process_cpu_ns();
  const auto copy = static_cast<pid_t>(syscall(SYS_clone, 0, nullptr, nullptr, nullptr, nullptr));
  if (copy == 0) {
    stand_in_for_process(id, cpu_ns);
    run_as_copy(job);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  int status = -1;
  while (copy > 0 && syscall(SYS_wait4, copy, &status, __WALL, nullptr) < 0 && errno == EINTR) {
  }
  return status == 0;
}

}  // namespace observatory::detail
