// Records known calls under the manual clock, from the moment when the process is ORIGIN_NS old, and prints its URL.
// Usage: viewers_host ORIGIN_NS. It answers each line of its input with a line, and exits at its end.
//
//   story       records the calls that viewers.e2e.mjs lists, and leaves `serve` open
//   call NAME   records a call of 100 us with one of 50 us inside it. NAME is in hexadecimal.
//   report      gives Format::trace
#include <observatory/observatory.h>
#include <observatory/server.h>
#include <observatory/testing.h>

#include <chrono>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

namespace {

using observatory::Phase;
using observatory::testing::ManualClock;
using namespace std::chrono_literals;

void run_phase(ManualClock& clock, std::string_view name, std::chrono::nanoseconds duration) {
  const Phase phase(name);
  clock.advance(duration);
}

template <class Work>
void on_thread(std::string_view name, Work work) {
  std::thread([&] {
    observatory::set_thread_name(name);
    work();
  }).join();
}

void compile(ManualClock& clock) {
  const Phase phase("compile");
  phase.set_detail("a.cc");
  {
    OBS_PHASE("parse");
    run_phase(clock, "lex", 60100ns);
    run_phase(clock, "too short", 39900ns);
    run_phase(clock, "lex", 200us);
  }
  run_phase(clock, "emit", 400300ns);
  clock.advance(99700ns);
  on_thread("worker \"é\"", [&, context = observatory::current_context()] {
    const Phase optimize(context, "optimize");
    clock.advance(50us);
    run_phase(clock, "inline", 150us);
  });
}

void download(ManualClock& clock) {
  observatory::Task task("download");
  clock.advance(100us);
  const Phase read("read");
  clock.advance(100us);
  task.suspend();
  clock.advance(500us);
  on_thread("io", [&] {
    task.resume();
    clock.advance(300us);
    task.suspend();
  });
  clock.advance(100us);
  task.resume();
  clock.advance(100us);
}

std::string from_hexadecimal(const std::string& digits) {
  std::string bytes;
  for (std::size_t at = 0; at < digits.size(); at += 2) {
    bytes += static_cast<char>(std::stoi(digits.substr(at, 2), nullptr, 16));
  }
  return bytes;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  ManualClock clock;
  observatory::set_thread_name("main");
  clock.advance(
      std::chrono::nanoseconds(std::stoll(argv[1]) - static_cast<long long>(observatory::snapshot().elapsed_ns)));
  const observatory::Server server = observatory::serve({.host = "127.0.0.1", .port = 0, .token = ""});
  std::cout << "http://127.0.0.1:" << server.port() << std::endl;

  std::optional<Phase> serving;
  for (std::string line; std::getline(std::cin, line);) {
    observatory::Zone zone;
    std::string_view answer = "ok\n";
    if (line == "story") {
      compile(clock);
      download(clock);
      serving.emplace("serve");
      run_phase(clock, "request", 300us);
      clock.advance(500us);
    } else if (line.starts_with("call ")) {
      const Phase phase(from_hexadecimal(line.substr(5)));
      run_phase(clock, "inner", 50us);
      clock.advance(50us);
    } else {
      answer = observatory::report(observatory::snapshot({.trace = true}), zone, observatory::Format::trace);
    }
    std::cout << answer << std::flush;
  }
  // This runs no destructor of main's, so the report at exit finds the clock and the open call as they are.
  std::exit(0);
}
