// A host program that plays one scene, named by its argument, and exits with 0 if the server was a good guest.
// CMake makes a test of each scene whose name starts with a capital. The others are for spawn().
#pragma once

#include <observatory/observatory.h>
#include <observatory/server.h>
#include <sys/wait.h>

#include <atomic>
#include <cstdlib>

#include "../../hosts/host.h"
#include "../client.h"
#include "../process_state.h"

namespace scenes {

[[noreturn]] inline void skip(const char* reason) {
  std::fprintf(stderr, "Skipped: %s\n", reason);
  std::_Exit(skipped);
}

inline observatory::Server start() {
  observatory::Server server = observatory::serve({.host = "127.0.0.1", .port = 0, .token = ""});
  CHECK(server);
  return server;
}

/// Waits for a child. One that hangs is killed, and counts as a failure.
bool succeeds(pid_t child);

/// Runs another scene of this program in a new process.
pid_t spawn(const char* scene);

/// Threads that ask for every kind of route until destroyed, or until the server ends their connection.
class Scrapers {
 public:
  explicit Scrapers(int port);
  [[nodiscard]] int answered() const { return answered_; }
  [[nodiscard]] int failed() const { return failed_; }

 private:
  std::atomic<int> answered_{0};
  std::atomic<int> failed_{0};
  std::vector<std::jthread> threads_;
};

}  // namespace scenes
