// Repeats one operation, for callgrind to count its instructions: instructions_bench OPERATION TIMES
// Valgrind is too slow for the CPU's counter to be calibrated, so the manual clock drives the same code instead.
#include <observatory/observatory.h>
#include <observatory/testing.h>
#include <valgrind/callgrind.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <optional>
#include <string>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): what the heap's wrappers jump to.
extern "C" void* __libc_malloc(std::size_t);
extern "C" void __libc_free(void*);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace {

std::optional<observatory::testing::ManualClock> manual_clock;

[[gnu::noinline]] void tick() {
  CALLGRIND_TOGGLE_COLLECT;
  if (manual_clock) manual_clock->advance(std::chrono::nanoseconds(100));
  CALLGRIND_TOGGLE_COLLECT;
}

void nothing() { tick(); }

void phase() {
  OBS_PHASE("phase");
  tick();
}

void counter() {
  OBS_COUNT("counter");
  tick();
}

void named() {
  const observatory::Phase phase("resolve names");
  tick();
}

observatory::Context elsewhere;

void context() {
  const observatory::Phase phase(elsewhere, "resolve names");
  tick();
}

void allocation() {
  OBS_PHASE("allocating");
  observatory::record_allocation(64);
  observatory::record_free(64);
  tick();
}

std::optional<observatory::Task> running_task;

void suspension() {
  running_task->suspend();
  tick();
  running_task->resume();
}

void capture() {
  const observatory::Capture run("write", "user:0000000000001234");
  tick();
}

// Outside the function, so that the compiler knows neither text.
std::string command = "hgetall";
std::string key = "user:00000001234";

void request() {
  const observatory::Capture run(command, key);
  observatory::record_allocation(64);
  observatory::record_allocation(32);
  observatory::record_free(32);
  observatory::record_free(64);
  tick();
}

template <auto allocate, auto release>
void block() {
  void* volatile address = allocate(64);
  release(address);
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> operations{{"nothing", nothing},
                                                     {"phase", phase},
                                                     {"untraced", phase},
                                                     {"sampled", phase},
                                                     {"counter", counter},
                                                     {"named", named},
                                                     {"context", context},
                                                     {"allocation", allocation},
                                                     {"suspension", suspension},
                                                     {"capture", capture},
                                                     {"request", request},
                                                     {"unwrapped", block<__libc_malloc, __libc_free>},
                                                     {"heap_off", block<std::malloc, std::free>},
                                                     {"heap_on", block<std::malloc, std::free>}};
  const auto operation = argc == 3 ? operations.find(argv[1]) : operations.end();
  if (operation == operations.end()) {
    std::fputs("Give an operation and how often to repeat it.\n", stderr);
    return 2;
  }
  if (operation->first == "heap_on") observatory::set_profiling({.heap = true});
  if (operation->first == "untraced") observatory::set_limits({.trace_bytes = 0});
  if (operation->first == "sampled") {
    observatory::set_clock(observatory::Clock::sampled);
  } else {
    manual_clock.emplace();
  }
  {
    OBS_PHASE("submit");
    elsewhere = observatory::current_context();
  }
  if (operation->first == "suspension") running_task.emplace("task");
  for (int warm_up = 0; warm_up < 100; ++warm_up) operation->second();
  CALLGRIND_TOGGLE_COLLECT;
  for (long left = std::stol(argv[2]); left > 0; --left) operation->second();
  CALLGRIND_TOGGLE_COLLECT;
  running_task.reset();
}
