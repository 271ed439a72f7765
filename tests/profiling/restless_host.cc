// Forks, execs, throws, allocates, loads plugins, registers frames, starts and ends threads and blocks in poll(), all
// at once and while it is sampled: OBSERVATORY_PROFILE=all restless_host SECONDS
// With `switching` after that, and without the variable, all profiling goes on and off as it does for requests.
#include <dlfcn.h>
#include <poll.h>

#include <array>
#include <atomic>
#include <functional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "../../lib/src/model/profile_hold.h"
#include "../hosts/host.h"
#include "cpu_time.h"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): libgcc's own, as a JIT compiler calls them.
extern "C" void __register_frame(void* tables);
extern "C" void __deregister_frame(void* tables);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace {

namespace obs = observatory;
using namespace std::chrono_literals;

bool is_switching = false;

void fork_and_exec() {
  CHECK(in_child([] {
          OBS_PHASE("child");
          compute_for(12ms);
          // What is held for a request stays with the parent.
          const obs::Snapshot first = obs::snapshot();
          CHECK((obs::snapshot().functions_profiled_ns == first.functions_profiled_ns) == is_switching);
          execl("/bin/sh", "sh", "-c", "exit 0", nullptr);
          std::_Exit(1);
        }) == 0);
}

void throw_and_catch() {
  try {
    throw std::runtime_error("thrown");
  } catch (const std::runtime_error&) {
    OBS_COUNT("caught");
  }
}

void allocate() { CHECK(std::vector<std::string>(200, std::string(3000, 'x')).back().back() == 'x'); }

void load_plugins() {
  for (const char* path : {FIRST_PLUGIN, SECOND_PLUGIN, STRIPPED_PLUGIN}) {
    void* plugin = dlopen(path, RTLD_NOW);
    CHECK(plugin != nullptr && reinterpret_cast<int (*)(int)>(dlsym(plugin, "plugin_work"))(1) == 1);
    dlclose(plugin);
  }
}

/// From then on, the program's unwinder takes a lock.
void register_frames() {
  // One common entry that describes no code, and the end of the table.
  alignas(8) std::array<std::uint32_t, 5> tables{12, 0, 0x78010001, 0x10, 0};
  __register_frame(tables.data());
  __deregister_frame(tables.data());
}

void start_thread() {
  std::thread([] {
    OBS_PHASE("short-lived");
    compute_for(1ms);
  }).join();
}

void block_in_poll() {
  compute_for(300us);
  CHECK(poll(nullptr, 0, 1) == 0);
}

void look() {
  CHECK(obs::snapshot().problems.empty());
  CHECK(poll(nullptr, 0, 50) == 0);
}

void switch_profiling() {
  static int turn = 0;
  obs::detail::ProfileHold hold{obs::detail::linked_profiling()};
  if (is_switching) obs::detail::hold_profiling(hold);
  CHECK(poll(nullptr, 0, ++turn % 7 * 20) == 0);
  if (is_switching) obs::detail::release_profiling(hold);
  CHECK(poll(nullptr, 0, turn % 3 * 60) == 0);
}

}  // namespace

int main(int argc, char** argv) {
  is_switching = argc == 3 && std::string_view(argv[2]) == "switching";
  CHECK(argc == 2 || is_switching);
  const std::vector<std::pair<const char*, void (*)()>> jobs{
      {"fork", fork_and_exec},     {"throw", throw_and_catch}, {"allocate", allocate},  {"load", load_plugins},
      {"frames", register_frames}, {"thread", start_thread},   {"poll", block_in_poll}, {"look", look},
      {"switch", switch_profiling}};
  std::atomic<bool> done = false;
  std::vector<std::thread> threads;
  threads.reserve(jobs.size());
  for (const auto& job : jobs) {
    threads.emplace_back([&done, job] {
      while (!done) {
        const obs::Phase phase(job.first);
        job.second();
      }
    });
  }
  std::this_thread::sleep_for(std::chrono::seconds(std::stoi(argv[1])));
  while (phase_at({"throw"}).functions.empty() || phase_at({"fork"}).calls == 0) std::this_thread::yield();
  done = true;
  for (std::thread& thread : threads) thread.join();
  obs::Zone zone;
  std::puts(obs::report(obs::snapshot(), zone).data());
}
