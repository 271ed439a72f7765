#include "diff/diff.h"

#include <unistd.h>

#include <algorithm>

#include "diff/comparison_text.h"
#include "diff/wording.h"
#include "input/reader.h"
#include "terminal/messages.h"

namespace observatory::cli {
namespace {

Runs read_runs(DiffCall call, RunSelection selection) {
  const BySide<std::vector<Source>> sources{parse_sources(call.sources.before), parse_sources(call.sources.after)};
  // Prometheus does not have it.
  for (const Side side : {Side::before, Side::after}) {
    if (std::ranges::count(sources[side], Source::Kind::fleet, &Source::kind) != 0) selection.outside = false;
  }
  call.read.each_instance = true;
  call.read.output = call.output.path;
  call.read.needs_split = call.quantity == Quantity::computing;
  call.read.needs_success = !call.trials.allow_failed;
  SourceReader reader(call.read);
  Runs runs(std::move(selection));
  for (const Side side : {Side::before, Side::after}) {
    reader.read(sources[side], [&](const Snapshot& run) { runs.add(side, run); });
  }
  return runs;
}

/// A gate that has nothing to look at must not pass.
void check_both_sides_have_phases(const Runs& runs) {
  const RunSelection& selection = runs.selection();
  const bool is_memory = selection.quantity == Quantity::bytes;
  for (const Side side : {Side::before, Side::after}) {
    if (runs.has_phases(side)) continue;
    throw Failure(
        side == Side::before ? "--before" : "--after",
        std::string("No run has any ") + (is_memory ? "allocated bytes" : "time") + " in a phase" +
            (selection.filter.empty() ? "." : " that matches --filter.") +
            (is_memory ? " Link observatory::heap and set OBSERVATORY_PROFILE=heap, or call record_allocation()."
                       : ""));
  }
}

}  // namespace

int diff_verb(DiffCall call) {
  const Destination destination(call.output.path, STDOUT_FILENO);
  const std::string format = call.output.format.empty() ? destination.implied_format() : call.output.format;
  if (format != "json" && std::ranges::count(report_formats(), format) != 0) {
    throw Failure(call.output.path, "A comparison cannot be written as " + format + ". Use .txt, .md or .json.");
  }
  // Time outside phases has no calls, and a server has more of it the less it does.
  const RunSelection selection{call.quantity, call.output.filter, !call.compare.per_call};
  call.trials.mixed_clocks = call.read.mixed_clocks;
  const Runs runs =
      call.sources.before.empty() ? run_trials(call.trials, selection, call.compare) : read_runs(call, selection);
  check_both_sides_have_phases(runs);

  const Comparison comparison = compare(runs, call.compare);
  if (format == "json") {
    destination.write(as_json(comparison));
  } else {
    destination.write(format == "markdown" ? as_markdown(comparison) : as_text(comparison));
  }
  if (!destination.is_descriptor()) say(headline(comparison));
  if (comparison.fails()) return regression_status;
  if (call.is_gate && comparison.too_few_runs) throw Failure("--fail-over could never fail", advice(comparison));
  if (call.is_gate && comparison.rests_on_idle)
    throw Failure("--fail-over cannot judge an idle phase that only one side has", advice(comparison));
  return 0;
}

}  // namespace observatory::cli
