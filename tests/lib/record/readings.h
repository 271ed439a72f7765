// Snapshots in forms that a test can compare whole.
#pragma once

#include <gmock/gmock.h>
#include <observatory/observatory.h>
#include <observatory/testing.h>

#include <cmath>
#include <string>
#include <vector>

namespace observatory {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

/// Calls `visit(path, phase)` for each row, parents first.
template <class Visit>
void for_each_row(const std::vector<PhaseStats>& phases, const Visit& visit, const std::string& above = "") {
  for (const PhaseStats& phase : phases) {
    visit(above + phase.name, phase);
    for_each_row(phase.children, visit, above + phase.name + "/");
  }
}

/// A line for each path, in nanoseconds: "a/b calls=2 open=1 total=30 self=10 wait=5". Zero open and wait are left out.
inline std::vector<std::string> rows(const std::vector<PhaseStats>& phases) {
  std::vector<std::string> lines;
  for_each_row(phases, [&](std::string line, const PhaseStats& phase) {
    line += " calls=" + std::to_string(phase.calls);
    if (phase.open != 0) line += " open=" + std::to_string(phase.open);
    line += " total=" + std::to_string(std::llround(phase.total_ns)) +
            " self=" + std::to_string(std::llround(phase.self_ns));
    if (phase.wait_ns != 0) line += " wait=" + std::to_string(std::llround(phase.wait_ns));
    lines.push_back(line);
  });
  return lines;
}

inline std::vector<std::string> rows(const Snapshot& from = snapshot()) { return rows(from.phases); }

inline PhaseStats row(std::initializer_list<std::string_view> path, const Snapshot& from = snapshot()) {
  const PhaseStats* phase = from.find_phase(path);
  if (phase == nullptr) ADD_FAILURE() << "no such path in " << ::testing::PrintToString(rows(from));
  return phase == nullptr ? PhaseStats{} : *phase;
}

inline Metric metric(std::string_view name, const Snapshot& from = snapshot()) {
  const Metric* found = from.find_metric(name);
  if (found == nullptr) ADD_FAILURE() << "no metric " << name;
  return found == nullptr ? Metric{} : *found;
}

/// A line for each series: "GET,200=3". A histogram's number is its count.
inline std::vector<std::string> series(std::string_view name, const Snapshot& from = snapshot()) {
  const Metric found = metric(name, from);
  std::vector<std::string> lines;
  for (const Series& one : found.series) {
    std::string line;
    for (const Label& label : one.labels) line += (&label == one.labels.begin() ? "" : ",") + label.value;
    const bool is_gauge = found.type == MetricType::gauge;
    lines.push_back(line + "=" + (is_gauge ? ::testing::PrintToString(one.value) : std::to_string(one.count)));
  }
  return lines;
}

/// A line for each problem: "negative_add x2".
inline std::vector<std::string> problems(const Snapshot& from = snapshot()) {
  std::vector<std::string> lines;
  for (const Problem& problem : from.problems) lines.push_back(problem.kind + " x" + std::to_string(problem.count));
  return lines;
}

/// "allocated/peak/absolute peak detail", with "-" for what is absent.
inline std::string memory(const PhaseStats& phase) {
  if (!phase.memory) return "-";
  const auto text = [](std::optional<std::uint64_t> bytes) { return bytes ? std::to_string(*bytes) : "-"; };
  const MemoryStats& stats = *phase.memory;
  return text(stats.allocated_bytes) + "/" + text(stats.peak_bytes) + "/" + text(stats.absolute_peak_bytes) +
         (stats.peak_detail.empty() ? "" : " " + stats.peak_detail);
}

/// The fixture of tests in which time moves only by pass().
class Timed : public ::testing::Test {
 public:
  void pass(std::chrono::nanoseconds time) { clock_.advance(time); }

  void call(std::string_view name, std::chrono::nanoseconds time) {
    const Phase phase(name);
    pass(time);
  }

 private:
  testing::ManualClock clock_;
};

}  // namespace observatory
