#include "base/quiet_thread.h"

#include <pthread.h>

#include <utility>

#include "base/signal_blocker.h"

namespace observatory::detail {

std::thread start_quiet_thread(const char* name, std::function<void()> body) {
  // The thread inherits this mask, which leaves it no moment at which it could take a signal.
  const SignalBlocker blocker;
  return std::thread([name, run = std::move(body)] {
    pthread_setname_np(pthread_self(), name);
    run();
  });
}

}  // namespace observatory::detail
