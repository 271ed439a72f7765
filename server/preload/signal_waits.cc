// The functions of the C library through which a program waits for signals. Its main thread is sampled from the start,
// so a sample can be pending once it has blocked every signal, and a server would take that as its cue to stop.
#include <sys/signalfd.h>

#include <cerrno>
#include <csignal>

#include "next_function.h"
#include "platform/sample_signal.h"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

OBS_WRAPPER int sigtimedwait(const sigset_t* set, siginfo_t* info, const timespec* timeout) {
  siginfo_t own{};
  if (info == nullptr) info = &own;
  // A thread that waits gets no new sample, so one that it meets has taken none of the time.
  for (;;) {
    const int signal = OBS_NEXT(sigtimedwait)(set, info, timeout);
    if (signal < 0 || !observatory::detail::is_sample(*info)) return signal;
  }
}

OBS_WRAPPER int sigwaitinfo(const sigset_t* set, siginfo_t* info) { return sigtimedwait(set, info, nullptr); }

OBS_WRAPPER int sigwait(const sigset_t* set, int* signal) {
  for (;;) {
    const int result = sigwaitinfo(set, nullptr);
    if (result >= 0) *signal = result;
    if (result >= 0 || errno != EINTR) return result >= 0 ? 0 : errno;
  }
}

// While the handler of SIGURG is ours, the program has left it ignored, and so would not be woken by it.
OBS_WRAPPER int sigsuspend(const sigset_t* mask) {
  sigset_t more = *mask;
  if (observatory::detail::samples_with(SIGURG)) sigaddset(&more, SIGURG);
  return OBS_NEXT(sigsuspend)(&more);
}

// What is read from this descriptor cannot be sifted. A program that lists its signals keeps SIGURG.
OBS_WRAPPER int signalfd(int descriptor, const sigset_t* set, int flags) noexcept {
  constexpr int never_listed = SIGSTKFLT;
  sigset_t fewer = *set;
  if (sigismember(set, never_listed) == 1 && observatory::detail::samples_with(SIGURG)) sigdelset(&fewer, SIGURG);
  return OBS_NEXT(signalfd)(descriptor, &fewer, flags);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace {

// A search takes the loader's lock, and this may be called in a signal handler.
[[gnu::constructor]] void find_sigsuspend_ahead() noexcept { OBS_NEXT(sigsuspend); }

}  // namespace
