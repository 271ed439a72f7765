#pragma once

#include <observatory/snapshot.h>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "format/json_writer.h"

namespace observatory::cli {

/// The processes of a sum that have the most time in phases, for the page. Its size is bounded.
/// Threads: one. May throw std::bad_alloc.
class ProcessList {
 public:
  void add(const Snapshot& snapshot);
  /// The shape that readProcesses() in web/src/model/dump.js reads. A name may be a command line.
  void write(detail::JsonWriter& json, bool with_names = true) const;

 private:
  struct Process {
    std::string name{};
    std::int64_t pid = 0;
    double elapsed_ns = 0;
    double total_ns = 0;
    double cpu_ns = 0;
    std::vector<std::pair<std::string, double>> hottest{};  ///< Names and their self time.
  };

  std::vector<Process> longest_;  ///< Longest first.
  std::uint64_t count_ = 0;
  double total_ns_ = 0;
};

}  // namespace observatory::cli
