#include "routes/withheld_text.h"

#include <string>
#include <vector>

#include "model/tree_walk.h"

namespace observatory::server_detail {
namespace {

constexpr const char* withheld_kind = "text_withheld";

/// `observatory run --by process` names a top-level row `LABEL [PID]`, and the label may be a command line.
void withhold_process_label(std::string& top_level_name) {
  const std::size_t at = top_level_name.rfind(" [");
  if (at == std::string::npos) return;
  const std::size_t end = top_level_name.find_first_not_of("0123456789", at + 2);
  if (end != at + 2 && end != std::string::npos && top_level_name[end] == ']') top_level_name.replace(0, at, "process");
}

void withhold_details(std::vector<PhaseStats>& top) {
  for (std::vector<PhaseStats>* siblings : detail::sibling_lists(top)) {
    for (PhaseStats& phase : *siblings) {
      if (phase.memory) phase.memory->peak_detail.clear();
    }
  }
}

void withhold_details(std::vector<SlowRun>& runs, bool is_merged) {
  for (SlowRun& run : runs) {
    run.detail.clear();
    if (is_merged && !run.path.empty()) withhold_process_label(run.path.front());
    withhold_details(run.phases);
  }
}

void withhold_details(Trace& trace) {
  for (TraceLane& lane : trace.lanes) {
    if (!lane.process.empty()) lane.process = "process";
    for (TraceCall& call : lane.calls) call.detail.clear();
  }
  for (Incident& incident : trace.incidents) incident.detail.clear();
}

}  // namespace

void withhold_text(Snapshot& snapshot, bool is_merged) {
  snapshot.since_start.reset();
  snapshot.process.label.clear();
  withhold_details(snapshot.phases);
  for (PhaseStats& phase : snapshot.phases) {
    if (is_merged) withhold_process_label(phase.name);
  }
  for (SlowestRuns& list : snapshot.slowest) {
    withhold_details(list.runs, is_merged);
    withhold_details(list.recent, is_merged);
  }
  if (snapshot.trace) withhold_details(*snapshot.trace);
  std::erase_if(snapshot.problems, [](const Problem& problem) { return problem.kind == withheld_kind; });
  for (Problem& problem : snapshot.problems) {
    // These quote a setting, a file or a source. The others quote names alone.
    const bool quotes_text = is_merged || problem.kind == "bad_setting" || problem.kind == "several_copies";
    if (quotes_text) problem.message = "The message of this " + problem.kind + " is withheld.";
  }
  snapshot.problems.push_back(
      {withheld_kind, 1,
       "Details and other free text are withheld, since this request is not known to come from the program's own user "
       "or from root. Ask as one of them, or start the program with OBSERVATORY_TOKEN and give that token."});
}

}  // namespace observatory::server_detail
