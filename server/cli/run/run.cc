#include "run/run.h"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "run/child.h"
#include "run/end_watch.h"
#include "terminal/messages.h"

namespace observatory::cli {
namespace {

void explain_silence(std::size_t dumps) {
  if (dumps != 0) {
    say(counted(dumps, "process", "processes") +
        " had Observatory, but recorded nothing. Check that the marked code ran, "
        "that set_enabled(false) was not called, and that OBSERVATORY_ENABLED is not 0.");
    return;
  }
  say("no process left a report. A program must link observatory::core, built with OBSERVATORY_ENABLED on, and mark "
      "phases with OBS_PHASE, or be within reach of --all. It must also inherit OBSERVATORY_BLACK_BOX and reach that "
      "folder, which sudo, containers and sandboxes can prevent.");
}

void tell_of_abrupt_ends(const Snapshot& total) {
  if (total.abrupt_ends.empty()) return;
  const bool lacks_functions = std::ranges::count(total.problems, unprofiled_box_kind, &Problem::kind) != 0;
  say(counted(total.abrupt_ends.size() + total.omitted_abrupt_ends, "process", "processes") +
      " ended abruptly, and counted up to then." +
      (lacks_functions ? " Their sampled functions are missing, which a short --every would save." : ""));
}

/// Says whether there was anything to write.
bool write_gathered(const Gathered& gathered, const ChildOutcome& outcome, const ReportWriter& writer) {
  const bool recorded = !gathered.total.phases.empty() || !gathered.total.metrics.empty();
  if (!recorded) explain_silence(gathered.dumps);
  // A run that crashed or gave up early must not just be missing from a comparison.
  const bool ended_early = outcome.exit_status > 128 || (outcome.exit_status != 0 && gathered.dumps != 0);
  if (!recorded && !(ended_early && writer.writes_a_dump())) return false;
  writer.write(gathered.total, gathered.processes);
  tell_of_abrupt_ends(gathered.total);
  return true;
}

}  // namespace

int run_verb(RunCall call) {
  // Standard output is the command's.
  const ReportWriter writer(call.output, STDERR_FILENO);
  call.recording.trace = call.recording.trace || writer.shows_trace();
  if (call.all) preload_library(call.preloading);
  ChildRunner runner;
  ChildOutcome outcome;
  bool is_written = false;
  {
    DumpFolder folder(call.recording);
    try {
      EndWatch watch(folder.path());
      if (call.all) note_reach_of(call.command[0], folder.path());
      outcome = runner.run(
          call.command, call.preloading.address ? mark_serving_process : [] {}, [&] { watch.start(); });
      const ReadOptions read{
          .trace = call.recording.trace, .mixed_clocks = true, .skip_bad = true, .ends = watch.stop()};
      is_written = outcome.started && write_gathered(folder.gather(outcome, read, call.by_process), outcome, writer);
      tell_of_unreached(folder.path());
      if (outcome.started && !is_written && !call.output.path.empty()) say(call.output.path + " was not written.");
    } catch (const std::exception& error) {
      say(error.what());
      if (std::error_code absent; !std::filesystem::is_empty(folder.path(), absent) && !absent) {
        folder.keep();
        say("the dumps are kept. Try: observatory report " + folder.path());
      }
      if (outcome.exit_status == 0) outcome.exit_status = failure_status;
    }
  }
  if (!is_written && writer.destination().remove_older()) say("the older " + call.output.path + " was removed.");
  if (outcome.signal != 0) die_by(outcome.signal);
  return outcome.exit_status;
}

}  // namespace observatory::cli
