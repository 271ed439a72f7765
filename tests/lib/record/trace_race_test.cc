// Writers that go round the trace's rings while it is read. These are for ThreadSanitizer too.
#include <atomic>

#include "trace_readings.h"

namespace observatory {
namespace {

class TraceRaces : public Timed {};

/// A text that only calls of this name have, and that takes several slots.
std::string detail_for(const std::string& name) { return std::string(40 + 50 * name.size(), name[0]); }

TEST_F(TraceRaces, AReaderNeverSeesATornCall) {
  set_limits({.trace_bytes = 256 << 10});
  set_budget("bb", 10us);
  std::atomic<bool> done = false;
  std::atomic<int> rounds = 0;
  std::vector<std::thread> writers;
  for (const std::string name : {"a", "bb", "ccc"}) {
    writers.emplace_back([&, name] {
      while (!done) {
        // Threads come and go, and a Task crosses from each to the next.
        Task task("task");
        task.suspend();
        std::thread([&] {
          task.resume();
          for (int i = 0; i < 50; ++i, ++rounds) {
            const Capture run(name, detail_for(name));
            pass(50us);
          }
          task.end();
        }).join();
      }
    });
  }
  std::size_t seen = 0;
  for (int reads = 0; (reads < 20 || rounds < 5000 || seen == 0) && !HasFailure(); ++reads) {
    const Trace trace = take_trace();
    expect_nested(trace);
    EXPECT_LE(trace.incidents.size(), 16U);
    for (const Incident& incident : trace.incidents) EXPECT_EQ(incident.detail, detail_for("bb"));
    for (const TraceLane& lane : trace.lanes) {
      for (const TraceCall& call : lane.calls) {
        const std::string& name = trace.paths[call.path].name;
        if (name == "task" || call.open) continue;
        EXPECT_EQ(call.detail, detail_for(name));
        EXPECT_EQ(call.duration_ns % 50'000, 0U);
        ++seen;
      }
    }
  }
  done = true;
  for (std::thread& writer : writers) writer.join();
  EXPECT_GT(seen, 0U);
}

}  // namespace
}  // namespace observatory
