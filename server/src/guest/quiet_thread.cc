#include "guest/quiet_thread.h"

#include <pthread.h>

#include <csignal>
#include <system_error>
#include <utility>

namespace observatory::detail {
namespace {

/// A new thread inherits its mask, which leaves it no moment at which it could take a signal.
class SignalsHeldBack {
 public:
  SignalsHeldBack() noexcept {
    sigset_t held;
    sigfillset(&held);
    // These are raised by the thread's own instructions. Blocked, they would bypass the host's crash handler.
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS}) sigdelset(&held, fault);
    pthread_sigmask(SIG_BLOCK, &held, &before_);
  }
  SignalsHeldBack(const SignalsHeldBack&) = delete;
  SignalsHeldBack& operator=(const SignalsHeldBack&) = delete;
  ~SignalsHeldBack() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

std::thread start_quiet_thread(const char* name, std::function<void()> body) {
  const SignalsHeldBack held_back;
  try {
    return std::thread([name, run = std::move(body)] {
      pthread_setname_np(pthread_self(), name);
      run();
    });
  } catch (const std::system_error& error) {
    throw std::system_error(error.code(), "Cannot start the server's threads");
  }
}

}  // namespace observatory::detail
