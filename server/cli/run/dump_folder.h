// Where the processes below a command keep their black boxes, and leave their dumps.
#pragma once

#include <observatory/snapshot.h>

#include <chrono>
#include <cstddef>
#include <string>

#include "input/source.h"
#include "output/process_list.h"
#include "run/child.h"

namespace observatory::cli {

/// What the environment asks of each process.
struct Recording {
  std::chrono::milliseconds every{0};  ///< Zero for no periodic reports.
  std::string profile{};               ///< As for OBSERVATORY_PROFILE. Empty leaves that alone.
  bool label_commands = false;
  bool trace = false;
};

struct Gathered {
  Snapshot total{};  ///< It says how the command ended, even if there were no dumps.
  std::size_t dumps = 0;
  ProcessList processes{};
};

/// A folder under TMPDIR that only this user can read, since labels may hold command lines. A process that changes its
/// user can still write to it. Its functions throw a Failure. Threads: the process's only one.
class DumpFolder {
 public:
  /// Also sets the environment, so that commands started from now on report into it.
  explicit DumpFolder(const Recording& recording);
  DumpFolder(const DumpFolder&) = delete;
  DumpFolder& operator=(const DumpFolder&) = delete;
  /// Removes it, unless keep() was called.
  ~DumpFolder();

  [[nodiscard]] const std::string& path() const noexcept { return path_; }
  void keep() noexcept { is_kept_ = true; }

  [[nodiscard]] Gathered gather(const ChildOutcome& outcome, const ReadOptions& options, bool by_process = false) const;

 private:
  std::string outer_;
  std::string path_;
  bool is_kept_ = false;
};

}  // namespace observatory::cli
