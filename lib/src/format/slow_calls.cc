// The tree report's tables of the slowest runs and of the incidents, each with what explains its time.
#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "format/formats.h"
#include "format/quantity.h"
#include "format/table.h"
#include "model/functions.h"
#include "model/waits.h"

namespace observatory::detail {
namespace {

constexpr std::size_t slowest_runs_listed = 3;
constexpr std::size_t slowest_names_listed = 20;

/// Of one call, with the phases inside it.
struct CallCauses {
  void add(const std::vector<PhaseStats>& phases) {
    for (const PhaseStats& phase : phases) {
      computing_ns += phase.computing_ns;
      blocked_ns += phase.blocked_ns;
      preempted_ns += phase.preempted_ns;
      add_functions(functions, phase.functions);
      add_waits(waits, phase.waits);
      add(phase.children);
    }
  }

  double computing_ns = 0;
  double blocked_ns = 0;
  double preempted_ns = 0;
  Functions functions{};
  Waits waits{};
};

TextTable table_of_calls(const char* title) {
  return {{title, Align::left},
          {"time"},
          {"budget"},
          {"cpu"},
          {"blocked"},
          {"preempted"},
          {"detail", Align::left},
          {"longest wait", Align::left},
          {"most sampled", Align::left}};
}

std::string longest_wait_text(const Waits& waits) {
  const auto longest = std::ranges::max_element(waits, {}, &WaitStats::blocked_ns);
  if (longest == waits.end()) return "";
  const Functions flat = flat_functions(longest->functions, &FunctionStats::blocked_ns);
  return wait_text(*longest) + (flat.empty() ? "" : ", in " + flat[0].name);
}

void add_call_row(TextTable& table, std::string_view name, std::uint64_t ns, std::uint64_t budget_ns,
                  std::string_view detail, const CallCauses& causes) {
  const bool is_split = causes.computing_ns + causes.blocked_ns + causes.preempted_ns != 0;
  const auto part = [&](double part_ns) { return is_split ? scaled_time(part_ns) : ""; };
  const Functions flat = flat_functions(causes.functions);
  const std::string culprit =
      flat.empty() ? "" : share_text(flat[0].cpu_ns, sampled_ns(causes.functions), 0) + ' ' + flat[0].name;
  table.add({name, scaled_time(ns), budget_ns == 0 ? "" : scaled_time(budget_ns), part(causes.computing_ns),
             part(causes.blocked_ns), part(causes.preempted_ns), detail, longest_wait_text(causes.waits), culprit});
}

void write_slowest_runs(ZoneText& out, const Outline& outline) {
  std::vector<const SlowestRuns*> names;
  for (const SlowestRuns& slowest : outline.snapshot().slowest) {
    if (!slowest.runs.empty() && !outline.hides(slowest.name)) names.push_back(&slowest);
  }
  std::ranges::stable_sort(names, std::greater(), [](const SlowestRuns* one) { return one->runs[0].duration_ns; });
  const std::size_t listed = std::min(names.size(), slowest_names_listed);
  TextTable runs = table_of_calls("slowest");
  for (const SlowestRuns* slowest : std::span(names).first(listed)) {
    for (const SlowRun& run : std::span(slowest->runs).first(std::min(slowest->runs.size(), slowest_runs_listed))) {
      CallCauses causes;
      causes.add(run.phases);
      add_call_row(runs, slowest->name, run.duration_ns, 0, run.detail, causes);
    }
  }
  runs.write(out);
  if (listed != names.size()) out << "The page and JSON have all " << std::to_string(names.size()) << " names.\n";
}

}  // namespace

void write_slow_calls(ZoneText& out, const Outline& outline) {
  const Snapshot& snapshot = outline.snapshot();
  write_slowest_runs(out, outline);
  if (!snapshot.trace) return;
  TextTable incidents = table_of_calls("incident");
  for (const Incident& one : snapshot.trace->incidents) {
    if (one.path >= snapshot.trace->paths.size() || outline.hides(snapshot.trace->paths[one.path].name)) continue;
    add_call_row(incidents, snapshot.trace->paths[one.path].name, one.duration_ns, one.budget_ns, one.detail,
                 {static_cast<double>(one.computing_ns), static_cast<double>(one.blocked_ns),
                  static_cast<double>(one.preempted_ns), one.functions, one.waits});
  }
  incidents.write(out);
}

}  // namespace observatory::detail
