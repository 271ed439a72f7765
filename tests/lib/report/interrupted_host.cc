// A host whose signal handler calls exit(7). Its first argument says what the signal interrupts; with a second, it has
// had another thread, so that malloc() takes its locks.
#include <observatory/observatory.h>
#include <sys/time.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <string_view>
#include <thread>

int main(int argc, char** argv) {
  const std::string_view activity = argc > 1 ? argv[1] : "";
  if (argc > 2) std::thread([] {}).join();
  OBS_PHASE("work");
  { OBS_PHASE("inner"); }
  struct sigaction action {};
  action.sa_handler = [](int /*number*/) { std::exit(7); };
  action.sa_flags = SA_NODEFER;  // So that no blocked signal gives the handler away.
  sigaction(SIGALRM, &action, nullptr);
  const itimerval soon{{}, {0, 20'000}};
  setitimer(ITIMER_REAL, &soon, nullptr);
  while (activity == "sleeping") pause();
  static std::array<void*, 4096> blocks;
  for (unsigned random = 1;;) {
    random = random * 1664525 + 1013904223;
    asm volatile("" : "+r"(random));
    if (activity == "recording") {
      OBS_PHASE("inner");
    }
    if (activity != "allocating") continue;
    std::free(blocks[random >> 20]);
    blocks[random >> 20] = std::malloc(2000 + (random >> 8) % 2000);
  }
}
