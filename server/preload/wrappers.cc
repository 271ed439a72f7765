// The functions of the C library through which a program starts, names and ends its threads and processes. Each goes on
// to the one that the program would have used.
#include <alloca.h>
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdarg>
#include <cstdlib>
#include <new>

#include "life.h"
#include "next_function.h"
#include "own_code.h"
#include "rows.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, cert-dcl50-cpp, bugprone-reserved-identifier)
namespace observatory::preload {
namespace {

// A search takes the loader's lock, and these may be called in a signal handler.
[[gnu::constructor]] void find_ahead() noexcept {
  OBS_NEXT(_exit);
  OBS_NEXT(execve);
  OBS_NEXT(execveat);
  OBS_NEXT(fexecve);
  OBS_NEXT(fork);
}

template <class Step>
void keeping_errno(Step step) noexcept {
  const int error = errno;
  step();
  errno = error;
}

struct Launch {
  void* (*function)(void*);
  void* argument;
};

[[gnu::noinline]] Launch begin_thread(void* stored) noexcept {
  const Launch launch = *static_cast<Launch*>(stored);
  delete static_cast<Launch*>(stored);
  open_thread_row();
  return launch;
}

void* run_thread(void* stored) {
  const Launch launch = begin_thread(stored);
  return launch.function(launch.argument);
}

/// `make()` gives zero in the child.
template <class Make>
int follow_fork(Make make) noexcept {
  const bool was_profiling = is_profiling();
  const int result = make();
  if (result == 0 && was_profiling) keeping_errno(follow_into_child);
  return result;
}

template <class Exec>
int follow_exec(bool has_program, Exec exec) noexcept {
  if (has_program) save_before_end(true);
  const int result = exec();
  go_on_after_exec();
  return result;
}

/// Calls `run(arguments)` with those of a list, up to its null.
template <class Run>
int with_listed(const char* first, va_list& list, Run run) noexcept {
  va_list counted;
  va_copy(counted, list);
  std::size_t count = 1;
  for (const char* next = first; next != nullptr; next = va_arg(counted, const char*)) ++count;
  va_end(counted);
  auto** arguments = static_cast<char**>(alloca(count * sizeof first));
  arguments[0] = const_cast<char*>(first);
  for (std::size_t i = 1; i < count; ++i) arguments[i] = va_arg(list, char*);
  return run(arguments);
}

}  // namespace
}  // namespace observatory::preload

using namespace observatory::preload;  // NOLINT(google-build-using-namespace)

OBS_WRAPPER int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*function)(void*),
                               void* argument) noexcept {
  const bool gets_row = !is_own_code(__builtin_return_address(0)) && is_profiling();
  Launch* launch = gets_row ? new (std::nothrow) Launch{function, argument} : nullptr;
  if (launch == nullptr) return OBS_NEXT(pthread_create)(thread, attributes, function, argument);
  const int error = OBS_NEXT(pthread_create)(thread, attributes, run_thread, launch);
  if (error != 0) delete launch;
  return error;
}

OBS_WRAPPER int pthread_setname_np(pthread_t thread, const char* name) noexcept {
  const int error = OBS_NEXT(pthread_setname_np)(thread, name);
  if (error == 0 && !is_own_code(__builtin_return_address(0)) && is_profiling()) rename_row(thread, name);
  return error;
}

OBS_WRAPPER int prctl(int option, ...) noexcept {
  va_list list;
  va_start(list, option);
  std::array<unsigned long, 4> words{};
  for (unsigned long& word : words) word = va_arg(list, unsigned long);
  va_end(list);
  // A filter may forbid what the library does, and a later setuid() aborts if the threads' privileges differ.
  if (option == PR_SET_NO_NEW_PRIVS || option == PR_SET_SECCOMP || option == PR_SET_SECUREBITS ||
      (option == PR_SET_KEEPCAPS && words[0] != 0)) {
    keeping_errno(leave);
  }
  const int result = OBS_NEXT(prctl)(option, words[0], words[1], words[2], words[3]);
  if (result == 0 && option == PR_SET_NAME && !is_own_code(__builtin_return_address(0)) && is_profiling()) {
    std::array<char, 16> name{};
    OBS_NEXT(prctl)(PR_GET_NAME, name.data());
    rename_row(pthread_self(), name.data());
  }
  return result;
}

// The kernel refuses these to a process with several threads.

OBS_WRAPPER int unshare(int flags) noexcept {
  if ((flags & (CLONE_NEWUSER | CLONE_THREAD | CLONE_SIGHAND | CLONE_VM)) != 0) keeping_errno(leave);
  return OBS_NEXT(unshare)(flags);
}

OBS_WRAPPER int setns(int descriptor, int kinds) noexcept {
  if (kinds == 0 || (kinds & ~(CLONE_NEWNET | CLONE_NEWUTS | CLONE_NEWIPC)) != 0) keeping_errno(leave);
  return OBS_NEXT(setns)(descriptor, kinds);
}

OBS_WRAPPER pid_t fork() noexcept { return follow_fork(OBS_NEXT(fork)); }

// The parent ends inside that call, as it would in an exec().
OBS_WRAPPER int daemon(int keeps_folder, int keeps_streams) noexcept {
  const auto detach = [&] { return OBS_NEXT(daemon)(keeps_folder, keeps_streams); };
  const bool was_serving = is_serving();
  const int result = follow_exec(true, [&] { return follow_fork(detach); });
  if (result == 0 && was_serving) serve_as_daemon();
  return result;
}

OBS_WRAPPER void _exit(int status) {
  if (!is_own_code(__builtin_return_address(0))) save_before_end(false);
  OBS_NEXT(_exit)(status);
  __builtin_unreachable();
}

OBS_WRAPPER void _Exit(int status) noexcept {
  save_before_end(false);
  _exit(status);
}

OBS_WRAPPER int execve(const char* path, char* const* arguments, char* const* environment) noexcept {
  return follow_exec(note_program(path, false, environment),
                     [&] { return OBS_NEXT(execve)(path, arguments, environment); });
}

OBS_WRAPPER int execvpe(const char* name, char* const* arguments, char* const* environment) noexcept {
  return follow_exec(note_program(name, true, environment),
                     [&] { return OBS_NEXT(execvpe)(name, arguments, environment); });
}

OBS_WRAPPER int fexecve(int file, char* const* arguments, char* const* environment) noexcept {
  return follow_exec(true, [&] { return OBS_NEXT(fexecve)(file, arguments, environment); });
}

OBS_WRAPPER int execveat(int folder, const char* path, char* const* arguments, char* const* environment,
                         int flags) noexcept {
  return follow_exec(true, [&] { return OBS_NEXT(execveat)(folder, path, arguments, environment, flags); });
}

OBS_WRAPPER int execv(const char* path, char* const* arguments) noexcept { return execve(path, arguments, environ); }
OBS_WRAPPER int execvp(const char* name, char* const* arguments) noexcept { return execvpe(name, arguments, environ); }

#define OBS_LISTED_EXEC(function, call)                                                    \
  OBS_WRAPPER int function(const char* name, const char* first, ...) noexcept {            \
    va_list list;                                                                          \
    va_start(list, first);                                                                 \
    const int result = with_listed(first, list, [&](char* const* words) { return call; }); \
    va_end(list);                                                                          \
    return result;                                                                         \
  }
OBS_LISTED_EXEC(execl, execv(name, words))
OBS_LISTED_EXEC(execlp, execvp(name, words))
OBS_LISTED_EXEC(execle, execve(name, words, va_arg(list, char* const*)))

OBS_WRAPPER int posix_spawn(pid_t* child, const char* path, const posix_spawn_file_actions_t* actions,
                            const posix_spawnattr_t* attributes, char* const* arguments, char* const* environment) {
  note_program(path, false, environment);
  return OBS_NEXT(posix_spawn)(child, path, actions, attributes, arguments, environment);
}

OBS_WRAPPER int posix_spawnp(pid_t* child, const char* name, const posix_spawn_file_actions_t* actions,
                             const posix_spawnattr_t* attributes, char* const* arguments, char* const* environment) {
  note_program(name, true, environment);
  return OBS_NEXT(posix_spawnp)(child, name, actions, attributes, arguments, environment);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name, cert-dcl50-cpp, bugprone-reserved-identifier)
