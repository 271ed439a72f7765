// A program for the command to run or watch. Each argument is a step: one of the words below, or a phase to record.
#include <observatory/observatory.h>
#include <observatory/server.h>

#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <span>
#include <string_view>
#include <thread>

namespace {

void say(const std::string& line) {
  std::puts(line.c_str());
  std::fflush(stdout);
}

[[noreturn]] void stay() {
  alarm(120);
  for (;;) pause();
}

}  // namespace

int main(int argc, char** argv) {
  for (const std::string_view step : std::span(argv, static_cast<std::size_t>(argc)).subspan(1)) {
    if (step == "fork") {
      // The child takes the remaining steps.
      if (fork() != 0) return wait(nullptr) > 0 ? 0 : 1;
    } else if (step == "_exit") {
      _exit(observatory::write_report() ? 0 : 1);
    } else if (step == "reset") {
      observatory::reset();
    } else if (step == "stay") {
      say(std::to_string(getpid()));
      stay();
    } else if (step == "serve") {
      const observatory::Server server = observatory::serve();
      say(server ? "Serving " + server.url() : server.error());
      if (!server) return 1;
      stay();
    } else {
      const observatory::Phase phase(step);
      OBS_COUNT("steps");
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
}
