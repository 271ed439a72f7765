#include "diff/diff.h"

#include <observatory/report.h>

#include <unistd.h>

#include <algorithm>

#include "diff/comparison_text.h"
#include "input/reader.h"
#include "process/snapshot_check.h"
#include "terminal/messages.h"

namespace observatory::cli {

int diff_verb(DiffCall call) {
  const Destination destination(call.output.path, STDOUT_FILENO);
  const std::string format = call.output.format.empty() ? destination.implied_format() : call.output.format;
  if (format != "json" && std::ranges::count(report_formats(), format) != 0) {
    throw Failure(call.output.path, "A comparison cannot be written as " + format + ". Use .txt, .md or .json.");
  }
  const BySide<std::vector<Source>> sources{parse_sources(call.sources.before), parse_sources(call.sources.after)};
  call.read.each_instance = true;
  call.read.output = call.output.path;
  call.read.needs_split = call.compare.computing;
  SourceReader reader(call.read);
  Runs runs(call.compare.computing);
  const std::string& filter = call.output.filter;
  for (const Side side : {Side::before, Side::after}) {
    reader.read(sources[side], [&](const Snapshot& run) {
      if (filter.empty()) return runs.add(side, run);
      runs.add(side, server_detail::throw_if_failed(filtered(run, filter)));
    });
    // A gate that has nothing to look at must not pass.
    if (std::ranges::max(runs.totals_ns()[side]) == 0) {
      throw Failure(
          side == Side::before ? "--before" : "--after",
          filter.empty() ? "No run has any time in a phase." : "No run has any time in a phase that matches --filter.");
    }
  }

  const Comparison comparison = compare(runs, call.compare);
  if (format == "json") {
    destination.write(as_json(comparison));
  } else {
    destination.write(format == "markdown" ? as_markdown(comparison) : as_text(comparison));
  }
  return comparison.count(Verdict::slower) == 0 ? 0 : regression_status;
}

}  // namespace observatory::cli
