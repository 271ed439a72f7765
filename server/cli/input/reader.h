#pragma once

#include <observatory/snapshot.h>

#include <functional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "input/source.h"

namespace observatory::cli {

/// The files of one source.
struct DumpFiles {
  std::string folder{};  ///< Empty, or ends in `/`.
  std::vector<std::string> names{};
};

/// Reads sources of every kind, and holds all that it reads to one clock. Threads: one.
class SourceReader {
 public:
  using Visit = std::function<void(Snapshot snapshot)>;

  explicit SourceReader(ReadOptions options) : options_(std::move(options)) {}

  /// Gives `visit` each dump, program and fleet, or each instance of a fleet, in turn. Throws a Failure.
  void read(const std::vector<Source>& sources, const Visit& visit);

  /// For a snapshot that was read in another way.
  void check(const std::string& source, const Snapshot& snapshot);
  void check_clock(const std::string& source, const std::string& clock);

 private:
  std::vector<DumpFiles> list_files(const std::vector<Source>& sources);
  void read_files(const std::vector<Source>& sources, const Visit& visit);
  void deliver(const std::string& source, Snapshot snapshot, const Visit& visit);

  ReadOptions options_;
  std::string first_source_;
  std::string first_clock_;
  std::set<std::string> other_clocks_;
  bool has_read_standard_input_ = false;
};

/// Throws a Failure.
std::vector<Source> parse_sources(const std::vector<std::string>& texts);

}  // namespace observatory::cli
