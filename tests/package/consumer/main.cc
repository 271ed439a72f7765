// Uses the whole interface as a strict C++17 host would, and prints what came of it.
#include <observatory/observatory.h>
#include <observatory/testing.h>
#ifdef WITH_SERVER
#include <observatory/server.h>
#endif

#include <chrono>
#include <cstdio>
#include <string>

namespace {

const observatory::Counter jobs{"jobs", "Jobs done"};
const observatory::Gauge depth{"depth", observatory::MetricOptions{"Queue depth", observatory::Unit::bytes}};
const observatory::Histogram sizes{"sizes", "Job sizes", {1, 10}};
const observatory::Family<observatory::Counter> replies{"replies", "Replies sent", {"method", "code"}};

int evaluations = 0;
int evaluate() { return ++evaluations; }

// With recording compiled out, nothing else uses `bytes`, `tokens` or evaluate().
void parse(observatory::testing::ManualClock& clock, std::size_t bytes) {
  OBS_PHASE("parse");
  const short tokens = 12;
  OBS_COUNT("parses");
  OBS_COUNT("bytes", bytes);
  OBS_PHASE_COUNT("tokens", tokens);
  OBS_COUNT("evaluated", evaluate());
  OBS_PHASE_COUNT("evaluated", evaluate());
  clock.advance(std::chrono::nanoseconds(50));
}

void compile(observatory::testing::ManualClock& clock) {
  const observatory::PhaseMark start = observatory::mark();
  observatory::Capture run("compile", "a.cc");
  observatory::Zone zone;
  std::pmr::vector<int> numbers(100, zone.resource());
  observatory::record_allocation(8);
  parse(clock, numbers.size());
  observatory::record_free(8);
  {
    observatory::Phase job(observatory::current_context(), "job");
    job.set_detail(zone.printf("job %d", 1));
    observatory::Task task("task");
    task.suspend();
    task.resume();
  }
  run.finish();
  observatory::unwind_to(start);
}

}  // namespace

int main() {
  observatory::testing::ManualClock clock;
  observatory::set_limits({});
  observatory::set_enabled(true);
  observatory::set_thread_name("main");
  observatory::set_budget("parse", std::chrono::seconds(1));
  const observatory::CallbackGauge answer("answer", "", [] { return 42.0; });
  const observatory::Snapshot before = observatory::snapshot();
  compile(clock);
  jobs.add(2U);
  depth.raise_to(3);
  sizes.observe(4);
  replies.with({"GET", 200}).add();
  replies.remove(std::vector<std::string>{"GET", "200"});
  observatory::reset();

  const observatory::Snapshot window = observatory::filtered(observatory::snapshot() - before, "*");
  const observatory::PhaseStats* parsing = window.find_phase({"compile", "parse"});
  const observatory::Metric* done = window.find_metric("jobs");
  observatory::Zone zone;
  std::printf("%s", observatory::report(window, zone, observatory::Format::folded).data());
  std::printf("calls=%d jobs=%g evaluations=%d\n", parsing != nullptr ? static_cast<int>(parsing->calls) : 0,
              done != nullptr ? done->series[0].value : 0, evaluations);
#ifdef WITH_SERVER
  observatory::ServerOptions options;
  options.port = 0;
  const observatory::Server server = observatory::serve(options);
  observatory::Request request;
  request.target = "/metrics";
  request.host = "localhost";
  std::printf("serving=%d status=%d\n", server ? 1 : 0, observatory::handle(request).status);
#endif
}
