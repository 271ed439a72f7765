#include "guest/quiet_thread.h"

#include <pthread.h>

#include <system_error>
#include <utility>

#include "guest/signals_held_back.h"

namespace observatory::server_detail {

std::thread start_quiet_thread(const char* name, std::function<void()> body) {
  // The thread inherits this mask, which leaves it no moment at which it could take a signal.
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

}  // namespace observatory::server_detail
