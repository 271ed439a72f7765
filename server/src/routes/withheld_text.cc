#include "routes/withheld_text.h"

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "model/tree_walk.h"
#include "model/waits.h"

namespace observatory::server_detail {
namespace {

constexpr const char* withheld_kind = "text_withheld";

/// `--by process` puts each process under a top-level row without self time, whose name may be a command line. Runs and
/// the trace name that row too, also where a window has dropped it.
void withhold_process_rows(Snapshot& snapshot) {
  std::map<std::string, std::string> shown;
  std::size_t processes = 0;
  for (PhaseStats& row : snapshot.phases) {
    const bool is_process = row.self_ns == 0 && !row.children.empty();
    row.name = shown[row.name] = is_process ? "process " + std::to_string(++processes) : row.name;
  }
  const auto rename = [&](std::string& name) { name = shown.try_emplace(name, "process").first->second; };
  for (SlowestRuns& list : snapshot.slowest) {
    for (std::vector<SlowRun>* runs : {&list.runs, &list.recent}) {
      for (SlowRun& run : *runs) {
        if (run.path.size() > 1) rename(run.path.front());
      }
    }
  }
  if (!snapshot.trace) return;
  for (TracePath& path : snapshot.trace->paths) {
    if (!path.parent) rename(path.name);
  }
}

/// The path of a mutex's holder is made of names.
void withhold_object(WaitStats& wait) {
  if (wait.kind != "lock" || wait.on.starts_with('/')) wait.on.clear();
}

void withhold_details(detail::Waits& waits) {
  for (WaitStats& wait : waits) withhold_object(wait);
  detail::add_waits(waits, std::exchange(waits, {}));
}

void withhold_details(std::vector<PhaseStats>& top) {
  for (std::vector<PhaseStats>* siblings : detail::sibling_lists(top)) {
    for (PhaseStats& phase : *siblings) {
      if (phase.memory) phase.memory->peak_detail.clear();
      withhold_details(phase.waits);
    }
  }
}

void withhold_details(std::vector<SlowRun>& runs) {
  for (SlowRun& run : runs) {
    run.detail.clear();
    withhold_details(run.phases);
  }
}

void withhold_details(std::vector<ThreadStats>& threads) {
  for (ThreadStats& thread : threads) {
    for (OpenPhase& phase : thread.stack) phase.detail.clear();
  }
}

void withhold_details(Trace& trace) {
  for (TraceLane& lane : trace.lanes) {
    if (!lane.process.empty()) lane.process = "process";
    for (TraceCall& call : lane.calls) call.detail.clear();
  }
  for (Incident& incident : trace.incidents) {
    incident.detail.clear();
    withhold_details(incident.waits);
  }
}

}  // namespace

void withhold_text(Snapshot& snapshot, bool is_merged) {
  snapshot.since_start.reset();
  snapshot.process.label.clear();
  withhold_details(snapshot.phases);
  withhold_details(snapshot.outside_waits);
  for (ThreadStats& thread : snapshot.threads) {
    if (thread.wait) withhold_object(*thread.wait);
  }
  if (is_merged) withhold_process_rows(snapshot);
  for (SlowestRuns& list : snapshot.slowest) {
    withhold_details(list.runs);
    withhold_details(list.recent);
  }
  if (snapshot.trace) withhold_details(*snapshot.trace);
  withhold_details(snapshot.threads);
  for (AbruptEnd& end : snapshot.abrupt_ends) {
    end.process.label.clear();
    withhold_details(end.threads);
  }
  std::erase_if(snapshot.problems, [](const Problem& problem) { return problem.kind == withheld_kind; });
  for (Problem& problem : snapshot.problems) {
    // These quote a setting, a file or a source. The others quote names alone.
    const bool quotes_text = is_merged || problem.kind == "bad_setting" || problem.kind == "several_copies" ||
                             problem.kind == "black_box_failed";
    if (quotes_text) problem.message = "The message of this " + problem.kind + " is withheld.";
  }
  snapshot.problems.push_back(
      {withheld_kind, 1,
       "Details and other free text are withheld, since this request is not known to come from the program's own user "
       "or from root. Ask as one of them, or start the program with OBSERVATORY_TOKEN and give that token."});
}

}  // namespace observatory::server_detail
