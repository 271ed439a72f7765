#pragma once

#include <observatory/snapshot.h>

#include <map>
#include <optional>
#include <set>
#include <string>

#include "black_box/box_snapshot.h"
#include "output/process_list.h"

namespace observatory::cli {

/// Follows the processes that keep their black boxes in a folder. Its sum never falls, also when files are removed.
/// Threads: one, but for the static members. May throw std::bad_alloc.
class LiveFolder {
 public:
  /// Whether a process is recording into it, or none has yet.
  static bool is_worth_following(const std::string& path);

  /// The traces of the running processes, and of those that ended abruptly, as one snapshot's.
  static Snapshot read_traces(const std::string& path);

  explicit LiveFolder(std::string path) : path_(std::move(path)) {}

  /// Reads what is new. A file that cannot be read is named once, and is a problem. Throws a Failure if the folder is
  /// gone.
  void refresh();

  [[nodiscard]] Snapshot sum() const;
  [[nodiscard]] ProcessList processes() const;

 private:
  struct Running {
    Snapshot snapshot{};
    Moment read_at{};
  };

  void read(const std::string& name, const std::string& stem);
  void finish(const std::string& stem, Snapshot last);

  std::string path_;
  // By the name of a process's files, without the extension.
  std::map<std::string, Running> running_;
  std::set<std::string> finished_;
  std::map<std::string, std::string> faults_;
  std::vector<Snapshot> ended_;  ///< Their sum, and during a refresh those that are yet to be added.
  ProcessList ended_processes_;
};

}  // namespace observatory::cli
