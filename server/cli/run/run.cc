#include "run/run.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "input/dump_file.h"
#include "input/reader.h"
#include "input/running_sum.h"
#include "run/child.h"
#include "terminal/messages.h"

namespace observatory::cli {
namespace {

/// Long enough for what the command left running to end, or to write its first periodic report.
constexpr std::chrono::seconds descendants_grace{2};

/// Only this user can read it, since labels may hold command lines.
std::string make_dump_folder() {
  const char* parent = std::getenv("TMPDIR");
  const std::filesystem::path base = std::filesystem::absolute(parent == nullptr || *parent == '\0' ? "/tmp" : parent);
  std::string folder = base / "observatory-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) throw Failure("cannot make a folder in " + base.string(), error_text(errno));
  return folder;
}

void remove_dump_folder(const std::string& folder) {
  // What still runs may add a file meanwhile, but not under the new name.
  const std::string renamed = folder + ".done";
  std::error_code error;
  std::filesystem::rename(folder, renamed, error);
  std::filesystem::remove_all(error ? folder : renamed, error);
}

void ask_for_reports(const RunCall& call, const std::string& folder, bool trace) {
  // Ids repeat in a long build, and exec() keeps one, so the start tells processes apart.
  setenv("OBSERVATORY_REPORT", (folder + "/%t-%p.json").c_str(), 1);
  const std::string every = call.every.count() == 0 ? "0" : std::to_string(call.every.count()) + "ms";
  setenv("OBSERVATORY_REPORT_EVERY", every.c_str(), 1);
  setenv("OBSERVATORY_REPORT_TRACE", trace ? "1" : "0", 1);
  if (call.profile) setenv("OBSERVATORY_PROFILE", "cpu,functions", 1);
  if (call.label_commands) setenv("OBSERVATORY_LABEL", "%a", 1);
}

void explain_silence(std::size_t dumps) {
  if (dumps != 0) {
    say(counted(dumps, "process", "processes") +
        " had Observatory, but recorded nothing. Check that the marked code ran, "
        "that set_enabled(false) was not called, and that OBSERVATORY_ENABLED is not 0.");
    return;
  }
  say("no process left a report. A program must link observatory::core, built with OBSERVATORY_ENABLED on, and mark "
      "phases with OBS_PHASE. It must also "
      "inherit OBSERVATORY_REPORT and reach that folder, which sudo, containers and sandboxes can prevent. One that is "
      "killed or calls _exit() before its first periodic report (--every) needs write_report().");
}

/// Says whether there was anything to write.
bool gather(const RunCall& call, const std::string& folder, const ReportWriter& writer, bool trace) {
  RunningSum sum(call.by_process);
  ProcessList processes;
  std::size_t dumps = 0;
  bool recorded = false;
  if (!list_dumps(folder).empty()) {
    SourceReader({.trace = trace, .mixed_clocks = true, .skip_bad = true})
        .read({{.kind = Source::Kind::folder, .name = folder}}, [&](Snapshot snapshot) {
          ++dumps;
          recorded = recorded || !snapshot.phases.empty() || !snapshot.metrics.empty();
          processes.add(snapshot);
          sum.add(std::move(snapshot));
        });
  }
  if (!recorded) {
    explain_silence(dumps);
    return false;
  }
  Snapshot total = std::move(sum).take();
  if (dumps > 1 && total.process.label.empty()) total.process.label = counted(dumps, "process", "processes");
  writer.write(total, processes);
  return true;
}

}  // namespace

int run_verb(const RunCall& call) {
  // Standard output is the command's.
  const ReportWriter writer(call.output, STDERR_FILENO);
  const bool trace = call.trace || writer.shows_trace();
  ChildRunner runner;
  const std::string folder = make_dump_folder();
  ask_for_reports(call, folder, trace);
  ChildOutcome outcome;
  try {
    outcome = runner.run(call.command, descendants_grace);
    if (outcome.left_descendants) say("some processes are still running. They count as of their last report.");
    if (outcome.started && !gather(call, folder, writer, trace) && !call.output.path.empty()) {
      say(call.output.path + " was not written.");
    }
    remove_dump_folder(folder);
  } catch (const std::exception& error) {
    say(error.what());
    if (rmdir(folder.c_str()) != 0 && errno != ENOENT) say("the dumps are kept. Try: observatory report " + folder);
    if (outcome.exit_status == 0) outcome.exit_status = failure_status;
  }
  if (outcome.signal != 0) die_by(outcome.signal);
  return outcome.exit_status;
}

}  // namespace observatory::cli
