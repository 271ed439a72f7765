#include "run/dump_folder.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <random>

#include "input/dump_file.h"
#include "input/reader.h"
#include "input/running_sum.h"
#include "terminal/messages.h"

#include <sys/stat.h>

namespace observatory::cli {
namespace {

/// Gives its path.
std::string make_unguessable_folder(const std::filesystem::path& parent, const char* start, mode_t mode) {
  std::string path = parent / (std::string(start) + "XXXXXX");
  if (mkdtemp(path.data()) == nullptr) throw Failure("cannot make a folder in " + parent.string(), error_text(errno));
  chmod(path.c_str(), mode);
  return path;
}

}  // namespace

DumpFolder::DumpFolder(const Recording& recording) {
  const char* parent = std::getenv("TMPDIR");
  const std::filesystem::path base = std::filesystem::absolute(parent == nullptr || *parent == '\0' ? "/tmp" : parent);
  // Others may pass through the outer one but not list it, so only the command's processes know the inner one.
  outer_ = make_unguessable_folder(base, "observatory-", 0711);
  std::random_device random;
  path_ = make_unguessable_folder(outer_, (std::to_string(random()) + std::to_string(random())).c_str(), 0733);
  setenv("OBSERVATORY_BLACK_BOX", path_.c_str(), 1);
  setenv("OBSERVATORY_BLACK_BOX_KEEP", "all", 1);
  // So that write_report() and the periodic reports go beside the black box.
  unsetenv("OBSERVATORY_REPORT");
  const std::string every = recording.every.count() == 0 ? "0" : std::to_string(recording.every.count()) + "ms";
  setenv("OBSERVATORY_REPORT_EVERY", every.c_str(), 1);
  setenv("OBSERVATORY_REPORT_TRACE", recording.trace ? "1" : "0", 1);
  if (!recording.profile.empty()) setenv("OBSERVATORY_PROFILE", recording.profile.c_str(), 1);
  if (recording.label_commands) setenv("OBSERVATORY_LABEL", "%a", 1);
}

DumpFolder::~DumpFolder() {
  if (is_kept_) return;
  // What still runs may add a file meanwhile, but not under the new name.
  const std::string renamed = outer_ + ".done";
  std::error_code error;
  std::filesystem::rename(outer_, renamed, error);
  std::filesystem::remove_all(error ? outer_ : renamed, error);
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
    // Of the programs that have had its id, the signal can have ended only the last.
    const auto own = std::ranges::max_element(total.abrupt_ends, {}, [&](const AbruptEnd& end) {
      return std::pair(end.process.pid == outcome.pid, end.process.started_unix_ms);
    });
    if (own != total.abrupt_ends.end() && own->process.pid == outcome.pid) own->process.signal = outcome.signal;
  } else {
    total.process.exit_status = outcome.exit_status;
  }
  return {std::move(total), dumps, std::move(processes)};
}

}  // namespace observatory::cli
