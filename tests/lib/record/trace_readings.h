// Traces in forms that a test can compare whole.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include "readings.h"

namespace observatory {

inline std::uint64_t this_thread_id() { return static_cast<std::uint64_t>(syscall(SYS_gettid)); }

inline Trace take_trace(SnapshotOptions options = {}) {
  options.trace = true;
  return snapshot(options).trace.value_or(Trace{});
}

inline std::string path_text(const Trace& trace, std::uint32_t index) {
  const TracePath& path = trace.paths.at(index);
  return (path.parent ? path_text(trace, *path.parent) + "/" : "") + path.name;
}

/// Fails unless each lane is in order, and each call lies inside the one that it starts in.
inline void expect_nested(const Trace& trace) {
  for (const TraceLane& lane : trace.lanes) {
    std::vector<std::uint64_t> ends_ns{trace.end_ns};
    std::uint64_t last_start_ns = 0;
    for (const TraceCall& call : lane.calls) {
      ASSERT_LE(std::exchange(last_start_ns, call.start_ns), call.start_ns);
      while (ends_ns.size() > 1 && ends_ns.back() <= call.start_ns) ends_ns.pop_back();
      ASSERT_LE(call.start_ns + call.duration_ns, ends_ns.back()) << path_text(trace, call.path);
      ends_ns.push_back(call.start_ns + call.duration_ns);
    }
  }
}

/// The fixture of tests that read the trace, in microseconds since the test began.
class Traced : public Timed {
 public:
  Traced() { set_thread_name("main"); }

  [[nodiscard]] std::int64_t us(std::uint64_t ns) const { return static_cast<std::int64_t>(ns - origin_ns_) / 1000; }

  /// A line for each call, by the name of its thread: "main: a/b 10+50 open 'detail' from worker@5".
  [[nodiscard]] std::vector<std::string> calls(const Trace& trace = take_trace()) const {
    expect_nested(trace);
    std::vector<TraceLane> lanes = trace.lanes;
    std::ranges::sort(lanes, {}, &TraceLane::name);
    std::vector<std::string> lines;
    for (const TraceLane& lane : lanes) {
      for (const TraceCall& call : lane.calls) {
        std::string line = lane.name + ": " + path_text(trace, call.path) + " " + std::to_string(us(call.start_ns)) +
                           "+" + std::to_string(call.duration_ns / 1000) + (call.open ? " open" : "");
        if (!call.detail.empty()) line += " '" + call.detail + "'";
        if (call.from) {
          line += " from " + std::ranges::find(lanes, call.from->thread, &TraceLane::thread)->name + "@" +
                  std::to_string(us(call.from->at_ns));
        }
        lines.push_back(line);
      }
    }
    return lines;
  }

 private:
  std::uint64_t origin_ns_ = snapshot().elapsed_ns;
};

}  // namespace observatory
