// From the text that names a report to its file and format.
#pragma once

#include <observatory/report.h>

#include <string>

namespace observatory::detail {

struct ReportPath {
  std::string path;  ///< "-" is stderr.
  Format format;
  /// What was asked for, if only the command writes that format. `path` is then a dump beside it. Otherwise empty.
  std::string needs_command{};
};

/// Expands `%p`, `%h`, `%n` and `%t`, and picks the format by the extension.
ReportPath resolve_report_path(std::string_view pattern, const ProcessInfo& process);

/// Each separate copy of the library after the first writes a file of its own: stats.json, stats.2.json.
std::string with_copy_number(std::string pattern);

}  // namespace observatory::detail
