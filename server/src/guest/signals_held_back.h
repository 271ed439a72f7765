#pragma once

#include <pthread.h>

#include <csignal>
#include <initializer_list>

namespace observatory::server_detail {

/// Blocks signals on this thread, but for `spared` if there is one, and returns the mask that it had.
inline sigset_t hold_back_signals(int spared = 0) noexcept {
  sigset_t held;
  sigfillset(&held);
  // These are raised by the thread's own instructions. Blocked, they would bypass the host's crash handler.
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS}) sigdelset(&held, fault);
  if (spared != 0) sigdelset(&held, spared);
  sigset_t before{};
  pthread_sigmask(SIG_BLOCK, &held, &before);
  return before;
}

/// Blocks signals on this thread while it lives. Held with a lock, it keeps a handler that calls exit() or fork()
/// from waiting for that lock on the thread that has it.
class SignalsHeldBack {
 public:
  SignalsHeldBack() noexcept = default;
  SignalsHeldBack(const SignalsHeldBack&) = delete;
  SignalsHeldBack& operator=(const SignalsHeldBack&) = delete;
  ~SignalsHeldBack() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_ = hold_back_signals();
};

}  // namespace observatory::server_detail
