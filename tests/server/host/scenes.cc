#include "scenes.h"

#include <spawn.h>

#include <csignal>

namespace scenes {

bool succeeds(pid_t child) {
  int status = -1;
  if (!eventually([&] { return ::waitpid(child, &status, WNOHANG) == child; })) ::kill(child, SIGKILL);
  return status == 0;
}

pid_t spawn(const char* scene) {
  std::array<const char*, 3> arguments{"host", scene, nullptr};
  pid_t child = 0;
  CHECK(::posix_spawn(&child, "/proc/self/exe", nullptr, nullptr, const_cast<char**>(arguments.data()), environ) == 0);
  return child;
}

Scrapers::Scrapers(int port) {
  for (const char* target : {"/metrics", "/stats.json", "/stats.txt?seconds=0.002", "/stats"}) {
    // Connected here, while the port is sure to be this program's.
    threads_.emplace_back([this, target, client = std::make_unique<Client>(port)](const std::stop_token& stop) {
      while (!stop.stop_requested() && failed_ == 0) {
        ++(client->ask(request_for(target, "Accept-Encoding: gzip\r\n")).status == 200 ? answered_ : failed_);
      }
      // A scene that exits never joins this thread, and one that has ended would count as leaked.
      eventually([&] { return stop.stop_requested(); });
    });
  }
  CHECK(eventually([this] { return answered_ >= 12; }));
}

}  // namespace scenes

int main(int argc, char** argv) { return run_case(argc, argv); }
