#pragma once

#include <observatory/snapshot.h>

#include <string>
#include <vector>

#include "output/destination.h"
#include "output/process_list.h"

namespace observatory::cli {

struct OutputOptions {
  std::string path{};    ///< As for Destination.
  std::string format{};  ///< Empty to go by the path's extension.
  std::string filter{};
  bool hidden = false;
  bool functions = false;  ///< For folded and pprof.
};

/// The library's formats, and the two that only the command writes.
std::vector<std::string> report_formats();

/// Writes a snapshot in any format. Each function throws a Failure.
class ReportWriter {
 public:
  ReportWriter(const OutputOptions& options, int descriptor);

  [[nodiscard]] bool shows_trace() const noexcept { return options_.format == "trace" || options_.format == "html"; }
  [[nodiscard]] bool writes_a_dump() const noexcept { return options_.format == "json"; }
  [[nodiscard]] const Destination& destination() const noexcept { return destination_; }
  /// `processes` are those that it sums, which a page lists.
  void write(const Snapshot& snapshot, const ProcessList& processes) const;

 private:
  OutputOptions options_;
  Destination destination_;
};

}  // namespace observatory::cli
