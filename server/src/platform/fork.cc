#include "platform/fork.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <new>

#include "base/no_destructor.h"
#include "platform/descriptor.h"

namespace observatory::server_detail {
namespace {

constinit detail::NoDestructor<std::mutex> fork_mutex;  // It is used during exit().
constinit std::atomic<std::uint64_t> fork_generation{0};
constinit sigset_t mask_before_fork{};  // Guarded by fork_mutex.
constinit std::atomic<pid_t> pid_without_a_page{0};
constinit std::atomic<std::atomic<pid_t>*> cached_pid{nullptr};

/// On a page that the kernel zeroes in every child, even one that was made without the fork handlers.
void cache_pid(pid_t pid) noexcept {
  const ForkLock fork_lock;
  if (cached_pid == nullptr) {
    void* page = ::mmap(nullptr, sizeof(pid_t), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page != MAP_FAILED) ::madvise(page, sizeof(pid_t), MADV_WIPEONFORK);
    cached_pid = page == MAP_FAILED ? &pid_without_a_page : new (page) std::atomic<pid_t>;
  }
  *cached_pid = pid;
}

void begin_fork() noexcept {
  // The kernel discards a SIGCHLD that has no handler only if this thread does not block it. Blocked, the one from a
  // child that exits at once would interrupt a system call on another of the host's threads.
  struct sigaction on_child {};
  ::sigaction(SIGCHLD, nullptr, &on_child);
  const bool unhandled = on_child.sa_handler == SIG_DFL || on_child.sa_handler == SIG_IGN;
  const sigset_t mask = detail::block_signals(unhandled ? SIGCHLD : 0);
  fork_mutex->lock();
  mask_before_fork = mask;
}

void end_fork() noexcept {
  const sigset_t mask = mask_before_fork;
  fork_mutex->unlock();
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
}

void enter_child() noexcept {
  ++fork_generation;
  Descriptor::close_all_in_child();
  end_fork();
}

// At load, because a fork() that is already under way would miss handlers that are registered later.
[[gnu::constructor(102)]] void register_fork_handlers() noexcept { pthread_atfork(begin_fork, end_fork, enter_child); }

}  // namespace

ForkLock::ForkLock() noexcept : lock_(*fork_mutex) {}

ProcessId::ProcessId() noexcept : pid_(::getpid()), forks_(fork_generation) { cache_pid(pid_); }

bool ProcessId::is_current() const noexcept { return forks_ == fork_generation && pid_ == ::getpid(); }

bool ProcessId::is_current_cached() const noexcept { return forks_ == fork_generation && pid_ == *cached_pid; }

}  // namespace observatory::server_detail
