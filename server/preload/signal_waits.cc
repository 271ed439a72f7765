// The functions of the C library through which a program waits for signals. Its main thread is sampled from the start,
// so a sample can be pending once it has blocked every signal, and a server would take that as its cue to stop.
#include <sys/signalfd.h>

#include <cerrno>
#include <csignal>

#include "next_function.h"
#include "platform/sample_signal.h"
#include "signal_sets.h"

using namespace observatory::detail;   // NOLINT(google-build-using-namespace)
using namespace observatory::preload;  // NOLINT(google-build-using-namespace)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

OBS_WRAPPER int sigtimedwait(const sigset_t* set, siginfo_t* info, const timespec* timeout) {
  siginfo_t own{};
  if (info == nullptr) info = &own;
  // A thread that waits gets no new sample, so one that it meets has taken none of the time.
  for (;;) {
    const int signal = OBS_NEXT(sigtimedwait)(set, info, timeout);
    // A signal that the program has listed may have merged with the sample.
    if (signal < 0 || !is_sample(*info) || !samples_with(signal) || !is_blanket(*set)) return signal;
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

OBS_WRAPPER int sigsuspend(const sigset_t* mask) {
  drop_pending_samples();
  return OBS_NEXT(sigsuspend)(mask);
}

// What is read from this descriptor cannot be sifted.
OBS_WRAPPER int signalfd(int descriptor, const sigset_t* set, int flags) noexcept {
  sigset_t fewer = *set;
  if (is_blanket(fewer) && samples_with(SIGURG)) sigdelset(&fewer, SIGURG);
  return OBS_NEXT(signalfd)(descriptor, &fewer, flags);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace {

// A search takes the loader's lock, and this may be called in a signal handler.
[[gnu::constructor]] void find_sigsuspend_ahead() noexcept { OBS_NEXT(sigsuspend); }

}  // namespace
