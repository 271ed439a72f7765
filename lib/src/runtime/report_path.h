// From the text that names a report to its file and format.
#pragma once

#include <observatory/report.h>

#include <string>

namespace observatory::detail {

struct ReportPath {
  std::string path;  ///< "-" is stderr.
  Format format;
  bool is_per_process;  ///< The pattern has `%p`.
  /// What was asked for, if only the command writes that format. `path` is then a dump beside it. Otherwise empty.
  std::string needs_command{};
};

/// Expands `%p`, `%h`, `%n` and `%t`, and picks the format by the extension.
ReportPath resolve_report_path(std::string_view pattern, const ProcessInfo& process);

/// From one on: stats.json, stats.2.json.
std::string with_number(std::string path, unsigned number);

/// Each separate copy of the library writes a file of its own.
std::string with_copy_number(const std::string& pattern);

}  // namespace observatory::detail
