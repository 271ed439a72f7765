#include "output/report_writer.h"

#include <observatory/report.h>

#include <new>

#include "format/format_names.h"
#include "output/saved_page.h"
#include "pprof/profile.h"
#include "process/snapshot_check.h"
#include "terminal/messages.h"

namespace observatory::cli {

std::vector<std::string> report_formats() {
  std::vector<std::string> names;
  names.reserve(detail::format_names.size() + 2);
  for (const detail::FormatName& row : detail::format_names) names.emplace_back(row.name);
  names.insert(names.end(), {"html", "pprof"});
  return names;
}

ReportWriter::ReportWriter(const OutputOptions& options, int descriptor)
    : options_(options), destination_(options.path, descriptor) {
  if (options_.format.empty()) options_.format = destination_.implied_format();
  if (options_.format == "pprof" && destination_.is_terminal())
    throw Failure("A pprof profile is binary. Name a file with -o.");
}

void ReportWriter::write(const Snapshot& snapshot, const ProcessList& processes) const {
  const bool shows_functions = options_.functions && (options_.format == "pprof" || options_.format == "folded");
  if (shows_functions && snapshot.functions_profiled_ns == 0) say(std::string(server_detail::no_functions_advice));
  if (options_.format == "pprof") {
    return destination_.write(
        server_detail::pprof_profile(server_detail::throw_if_failed(filtered(snapshot, options_.filter)),
                                     server_detail::WithFunctions{options_.functions}));
  }
  if (options_.format == "trace" && !snapshot.trace) {
    throw Failure(
        "No source has a trace. Use observatory run -o x.trace, a program's URL, or dumps made with "
        "OBSERVATORY_REPORT_TRACE=1.");
  }
  // That format has no place for problems.
  for (const Problem& problem : snapshot.problems) {
    if (options_.format == "trace" && problem.kind == "merge_trace_limit") say(problem.message);
  }
  const bool is_page = options_.format == "html";
  const Format format = is_page ? Format::json : detail::format_named(options_.format);
  Zone zone;
  const std::string_view text = report(snapshot, zone, {format, options_.filter, options_.hidden, options_.functions});
  if (detail::is_failed_report(text, format)) throw std::bad_alloc();
  if (!is_page) return destination_.write(text);
  destination_.write(saved_page(snapshot.process.name, text, processes));
}

}  // namespace observatory::cli
