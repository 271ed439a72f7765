#include "run/dump_folder.h"

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "input/dump_file.h"
#include "input/reader.h"
#include "input/running_sum.h"
#include "terminal/messages.h"

namespace observatory::cli {
namespace {

/// Doubles only a `%` that would mean something, since programs built with the first release do not know `%%`.
std::string as_pattern(const std::string& path) {
  std::string pattern;
  for (std::size_t i = 0; i < path.size(); ++i) {
    pattern += path[i];
    if (path[i] == '%' && std::string_view("phnt%").find(path[i + 1]) != std::string_view::npos) pattern += '%';
  }
  return pattern;
}

}  // namespace

DumpFolder::DumpFolder(const Recording& recording) {
  const char* parent = std::getenv("TMPDIR");
  const std::filesystem::path base = std::filesystem::absolute(parent == nullptr || *parent == '\0' ? "/tmp" : parent);
  path_ = base / "observatory-XXXXXX";
  if (mkdtemp(path_.data()) == nullptr) throw Failure("cannot make a folder in " + base.string(), error_text(errno));
  // Ids repeat in a long build, and exec() keeps one, so the start tells processes apart.
  setenv("OBSERVATORY_REPORT", (as_pattern(path_) + "/%t-%p.json").c_str(), 1);
  const std::string every = recording.every.count() == 0 ? "0" : std::to_string(recording.every.count()) + "ms";
  setenv("OBSERVATORY_REPORT_EVERY", every.c_str(), 1);
  setenv("OBSERVATORY_REPORT_TRACE", recording.trace ? "1" : "0", 1);
  if (!recording.profile.empty()) setenv("OBSERVATORY_PROFILE", recording.profile.c_str(), 1);
  if (recording.label_commands) setenv("OBSERVATORY_LABEL", "%a", 1);
}

DumpFolder::~DumpFolder() {
  if (is_kept_) return;
  // What still runs may add a file meanwhile, but not under the new name.
  const std::string renamed = path_ + ".done";
  std::error_code error;
  std::filesystem::rename(path_, renamed, error);
  std::filesystem::remove_all(error ? path_ : renamed, error);
}

Gathered DumpFolder::gather(const ChildOutcome& outcome, const ReadOptions& options, bool by_process) const {
  RunningSum sum(by_process);
  ProcessList processes;
  std::size_t dumps = 0;
  if (!list_dumps(path_).empty()) {
    SourceReader(options).read({{.kind = Source::Kind::folder, .name = path_}}, [&](Snapshot snapshot) {
      ++dumps;
      processes.add(snapshot);
      sum.add(std::move(snapshot));
    });
  }
  Snapshot total = std::move(sum).take();
  if (dumps > 1 && total.process.label.empty()) total.process.label = counted(dumps, "process", "processes");
  // A dump without a clock stands for a program that ran out of memory.
  if (dumps == 0) total.clock = "steady";
  if (outcome.signal != 0) {
    total.process.signal = outcome.signal;
  } else {
    total.process.exit_status = outcome.exit_status;
  }
  return {std::move(total), dumps, std::move(processes)};
}

}  // namespace observatory::cli
