#pragma once

#include <pthread.h>

#include <csignal>
#include <initializer_list>

namespace observatory::detail {

/// Blocks signals on this thread, except `spared` if given, and returns the mask that it had.
inline sigset_t block_signals(int spared = 0) noexcept {
  sigset_t blocked;
  sigfillset(&blocked);
  // These are raised by the thread's own instructions. Blocked, they would bypass the host's crash handler.
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS}) sigdelset(&blocked, fault);
  if (spared != 0) sigdelset(&blocked, spared);
  sigset_t before{};
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  return before;
}

/// Blocks signals on this thread while it lives. Held with a lock, it keeps a handler that calls exit() or fork()
/// from waiting for that lock on the thread that has it.
class SignalBlocker {
 public:
  SignalBlocker() noexcept = default;
  SignalBlocker(const SignalBlocker&) = delete;
  SignalBlocker& operator=(const SignalBlocker&) = delete;
  ~SignalBlocker() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_ = block_signals();
};

}  // namespace observatory::detail
