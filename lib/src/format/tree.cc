// The report for people: the phase tree, then metrics, busy threads, slowest runs and problems.
#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include "format/formats.h"
#include "format/printable.h"
#include "format/quantity.h"
#include "format/table.h"
#include "model/counter_value.h"
#include "model/cpu_split.h"
#include "model/measures.h"
#include "platform/clocks.h"

namespace observatory::detail {
namespace {

// In a call shorter than this many times the cost of a phase, over a tenth of the time is measurement overhead.
constexpr double shortest_mean_in_costs = 10;
// A row says how much of its self time is overhead once that is over one part in this many.
constexpr unsigned notable_overhead_parts = 5;
// It says how much was not split once that is over one part in this many.
constexpr unsigned notable_rest_parts = 100;
// The same for the CPU time of unmarked threads, which also has that of starting and ending any thread.
constexpr unsigned notable_unmarked_parts = 50;
constexpr double least_unmarked_ns = 10e6;

// Recursion past the limits is ordinary, so this kind is counted like a problem but is not shown as one.
constexpr std::string_view folded_recursion_kind = "repeat_limit";
constexpr std::size_t abrupt_ends_listed = 10;

void append_item(std::string& list, std::string_view item, std::string_view separator = ", ") {
  if (!list.empty()) list += separator;
  list += item;
}

std::optional<double> mean_duration_ns(const PhaseStats& phase) {
  if (!phase.duration || phase.duration->count == 0) return std::nullopt;
  return phase.duration->sum_ns / static_cast<double>(phase.duration->count);
}

/// A recursive row's mean is of its outermost calls, which hides how short the inner ones are.
bool is_too_short(const PhaseStats& phase, double cost_ns) {
  const double shortest_ns = shortest_mean_in_costs * cost_ns;
  const std::optional<double> mean = mean_duration_ns(phase);
  const auto started = static_cast<double>(phase.calls + phase.open);
  return (mean && *mean < shortest_ns) || phase.total_ns < shortest_ns * started;
}

/// "1 call", "2 calls".
std::string counted(double count, std::string_view noun) {
  return whole_number(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

std::string in_unit(double value, Unit unit, std::string (*without_unit)(double)) {
  if (unit == Unit::bytes) return scaled_bytes(value);
  return unit == Unit::seconds ? scaled_time(value * 1e9) : without_unit(value);
}

std::string phase_notes(const PhaseStats& phase, const Outline& outline) {
  const double self_ns = phase.self_ns;
  std::string notes;
  for (const PhaseCounter& counter : phase.counters) {
    if (outline.hides(counter.name)) continue;
    const Unit unit = outline.unit_of(counter.name);
    append_item(notes, counter.name + ' ' + in_unit(counter.value, unit, whole_number));
    if (self_ns == 0) continue;
    const double per_ms = 1e6 * counter.value / self_ns;
    notes += " (" + in_unit(per_ms, unit, rounded_number) + "/ms)";
  }
  if (phase.over_budget_calls != 0) {
    append_item(notes, whole_number(phase.over_budget_calls) + " over budget");
    if (phase.budget_ns != 0) notes += " (" + scaled_time(phase.budget_ns) + ')';
  }
  if (phase.overflow) append_item(notes, "past a limit");
  if (phase.incomplete) append_item(notes, "incomplete: some of its time is in the top-level (overflow)");
  const double timed_calls = measure::duration_count.value(phase);
  if (timed_calls != 0 && timed_calls < phase.calls) {
    append_item(notes, "mean of " + counted(timed_calls, "outermost call"));
  }
  if (phase.open != 0 && outline.snapshot().process.ended == Ended::abrupt) {
    append_item(notes, "at least so long: open at an abrupt end");
  } else if (is_too_short(phase, outline.snapshot().phase_cost_ns)) {
    append_item(notes, "too short to time well");
  }
  const double overhead_ns = std::min(phase.overhead_ns, self_ns);
  if (overhead_ns * notable_overhead_parts > self_ns) {
    append_item(notes, "at least " + share_text(overhead_ns, self_ns, 0) + " of self is overhead");
  }
  if (phase.memory && phase.memory->freed_elsewhere && !phase.memory->peak_bytes)
    append_item(notes, freed_elsewhere_note);
  return notes;
}

std::string time_if(bool shown, double ns) { return shown ? scaled_time(ns) : ""; }

void write_phase_table(ZoneText& out, const Outline& outline) {
  TextTable table{{"phase", Align::left},
                  {"total"},
                  {"share"},
                  {"self"},
                  {"cpu"},
                  {"blocked"},
                  {"preempted"},
                  {"not measured"},
                  {"calls"},
                  {"open"},
                  {"mean"},
                  {"p50"},
                  {"p99"},
                  {"max"},
                  {"wait"},
                  {"allocated"},
                  {"freed"},
                  {"net"},
                  {"peak"},
                  {"notes", Align::left}};
  const bool is_split = outline.snapshot().cpu_profiled_ns != 0;
  // Without any, the program may not report its frees, or the dump may lack them.
  const bool has_frees = std::ranges::any_of(
      outline.rows(), [](const OutlineRow& row) { return measure::freed_bytes.value(*row.phase) != 0; });
  for (const OutlineRow& row : outline.rows()) {
    const PhaseStats& phase = *row.phase;
    const std::optional<double> mean = mean_duration_ns(phase);
    const double total_ns = phase.total_ns;
    const std::optional<MemoryStats>& memory = phase.memory;
    const bool shows_frees = memory && has_frees;
    const auto part = [&](double ns) { return time_if(is_split && measured_ns(phase) != 0, ns); };
    const double rest_ns = is_split ? phase.self_ns - measured_ns(phase) : 0;
    table.add({std::string(2 * row.depth, ' ').append(row.name()),
               scaled_time(total_ns),
               outline.share_of(total_ns, outline.idle_ns_in(phase)),
               scaled_time(phase.self_ns),
               part(phase.computing_ns),
               part(phase.blocked_ns),
               part(phase.preempted_ns),
               time_if(rest_ns * notable_rest_parts > phase.self_ns, rest_ns),
               whole_number(phase.calls),
               phase.open != 0 ? std::to_string(phase.open) : "",
               mean ? scaled_time(std::round(*mean)) : "",
               mean ? scaled_time(phase.duration->p50_ns) : "",
               mean ? scaled_time(phase.duration->p99_ns) : "",
               mean && phase.duration->max_ns ? scaled_time(*phase.duration->max_ns) : "",
               time_if(phase.wait_ns != 0, phase.wait_ns),
               memory ? scaled_bytes(measure::allocated_bytes.value(phase)) : "",
               shows_frees ? scaled_bytes(memory->freed_bytes) : "",
               shows_frees ? signed_bytes(memory->allocated_bytes - memory->freed_bytes) : "",
               memory && memory->peak_bytes ? scaled_bytes(measure::peak_bytes.value(phase)) : "",
               phase_notes(phase, outline)});
  }
  table.write(out);
}

void write_outside(ZoneText& out, const Outline& outline) {
  if (outline.idle_ns() != 0) {
    out << "\nIdle: " << scaled_time(outline.idle_ns()) << ", " << share_text(outline.idle_ns(), outline.whole_ns(), 1)
        << " of the time in phases. The shares above leave it out.\n";
  }
  const double outside_ns = outline.snapshot().outside_ns;
  if (outside_ns == 0) return;
  out << "\nOutside every phase: " << scaled_time(outside_ns) << ", "
      << share_text(outside_ns, outside_ns + outline.whole_ns(), 1) << " of the recording threads' time.\n";
}

void write_unmarked(ZoneText& out, const Snapshot& snapshot) {
  const double ns = snapshot.unmarked_cpu_ns;
  if (ns < least_unmarked_ns || ns * notable_unmarked_parts < snapshot.cpu_ns) return;
  out << "\nThreads that mark no phase: " << scaled_time(ns) << ", "
      << share_text(std::min(ns, snapshot.cpu_ns), snapshot.cpu_ns, 1) << " of the process's CPU time."
      << (snapshot.functions_profiled_ns == 0 ? " OBSERVATORY_PROFILE=functions samples them.\n" : "\n");
}

void write_folded_recursion(ZoneText& out, const Snapshot& snapshot) {
  double folds = 0;
  for (const Problem& problem : snapshot.problems) folds += problem.kind == folded_recursion_kind ? problem.count : 0;
  if (folds != 0) out << "\nDeep recursion was folded into (overflow) rows " << counted(folds, "time") << ".\n";
}

/// For a snapshot without a figure of its own: an older dump, or one run of a Capture.
void write_overhead_of_calls(ZoneText& out, const Outline& outline) {
  const double cost_ns = outline.snapshot().phase_cost_ns;
  if (!(cost_ns > 0) || outline.whole_calls() == 0) return;
  const double overhead_ns = cost_ns * outline.whole_calls();
  out << "\nOverhead: at least " << scaled_time(overhead_ns);
  if (outline.whole_ns() != 0) {
    out << ", " << share_text(overhead_ns, outline.whole_ns(), 2) << " of the time in phases";
  }
  out << " (" << counted(outline.whole_calls(), "call") << " at " << scaled_time(cost_ns) << ").\n";
}

void write_overhead(ZoneText& out, const Outline& outline) {
  const double overhead_ns = outline.snapshot().overhead_ns;
  const double cpu_ns = outline.snapshot().cpu_ns;
  if (overhead_ns == 0) return write_overhead_of_calls(out, outline);
  out << "\nOverhead: at least " << scaled_time(overhead_ns);
  if (cpu_ns != 0) out << ", " << share_text(std::min(overhead_ns, cpu_ns), cpu_ns, 2) << " of the process's CPU time";
  out << ".\n";
}

std::string series_title(const Metric& metric, const Series& series) {
  std::string labels;
  for (const Label& label : series.labels) append_item(labels, label.name + "=\"" + label.value + '"', ",");
  return labels.empty() ? metric.name : metric.name + '{' + labels + '}';
}

void add_series_row(TextTable& table, const Metric& metric, const Series& series, double elapsed_ns) {
  const std::string title = series_title(metric, series);
  if (metric.type == MetricType::gauge) return table.add({title, in_unit(series.value, metric.unit, exact_number)});

  // A histogram's value and rate are those of its observations, which have no unit.
  const Unit unit = metric.type == MetricType::counter ? metric.unit : Unit::none;
  const bool whole = metric.type == MetricType::histogram || is_whole(series);
  const double count = whole ? static_cast<double>(series.count) : series.value;
  const std::string value =
      whole && unit == Unit::none ? std::to_string(series.count) : in_unit(count, unit, exact_number);
  const std::string rate = elapsed_ns == 0 ? "" : in_unit(1e9 * count / elapsed_ns, unit, rounded_number) + "/s";
  if (metric.type == MetricType::counter || series.count == 0) return table.add({title, value, rate});
  table.add({title, value, rate, in_unit(series.sum, metric.unit, rounded_number),
             in_unit(series.sum / count, metric.unit, rounded_number)});
}

void write_metric_table(ZoneText& out, const Outline& outline) {
  TextTable table{{"metric", Align::left}, {"value"}, {"rate"}, {"sum"}, {"mean"}};
  const double elapsed_ns = outline.snapshot().elapsed_ns;
  for (const Metric& metric : outline.snapshot().metrics) {
    if (outline.hides(metric.name)) continue;
    for (const Series& series : metric.series) add_series_row(table, metric, series, elapsed_ns);
  }
  table.write(out);
}

void write_thread_table(ZoneText& out, const Outline& outline) {
  TextTable table{{"thread", Align::left}, {"id"}, {"inside", Align::left}, {"waits for", Align::left}};
  for (const ThreadStats& thread : outline.snapshot().threads) {
    std::string inside;
    for (const OpenPhase& phase : thread.stack) {
      append_item(inside, outline.mask(phase.name), " > ");
      inside += " (" + scaled_time(phase.open_ns) + (phase.stalled ? ", stalled)" : ")");
    }
    if (inside.empty() && !thread.wait) continue;
    table.add({thread.name, std::to_string(thread.id), inside, thread.wait ? present_wait_text(*thread.wait) : ""});
  }
  table.write(out);
}

void write_abrupt_end(ZoneText& out, const AbruptEnd& end, const Outline& outline) {
  const ProcessInfo& process = end.process;
  out << '\n' << printable(process.name);
  if (!process.label.empty()) out << " [" << printable(process.label) << ']';
  out << " (pid " << process.pid << ')';
  if (process.signal) out << " was ended by signal " << *process.signal << ", and";
  out << " last recorded at " << utc_text(end.last_recorded_unix_ms)
      << (end.threads.empty() ? ", in no phase.\n" : ":\n");
  for (const ThreadStats& thread : end.threads) {
    out << "  thread " << printable(thread.name) << " (" << thread.id << ") was inside\n";
    for (const OpenPhase& phase : thread.stack) {
      out << "    " << printable(outline.mask(phase.name));
      if (phase.open_ns != 0)
        out << " (at least " << scaled_time(phase.open_ns) << (phase.stalled ? ", stalled)" : ")");
      if (!phase.detail.empty() && !outline.hides(phase.name)) out << ": " << printable(phase.detail);
      out << '\n';
    }
  }
}

void write_abrupt_ends(ZoneText& out, const Outline& outline) {
  const std::vector<AbruptEnd>& ends = outline.snapshot().abrupt_ends;
  if (ends.empty()) return;
  const double count = static_cast<double>(ends.size()) + static_cast<double>(outline.snapshot().omitted_abrupt_ends);
  out << whole_number(count) << (count == 1 ? " process" : " processes")
      << " ended abruptly: by a crash, a signal, _exit() or exec().\n";
  const std::size_t listed = std::min(ends.size(), abrupt_ends_listed);
  for (std::size_t i = 0; i < listed; ++i) write_abrupt_end(out, ends[i], outline);
  if (const double rest = count - static_cast<double>(listed); rest != 0) {
    out << "\nAnd " << whole_number(rest) << " more. The page and the dump list them.\n";
  }
  out << '\n';
}

void write_problem_table(ZoneText& out, const Snapshot& snapshot) {
  TextTable table{{"problem", Align::left}, {"count"}, {"message", Align::left}};
  for (const Problem& problem : snapshot.problems) {
    if (problem.kind == folded_recursion_kind) continue;
    table.add({problem.kind, std::to_string(problem.count), problem.message});
  }
  table.write(out);
}

void write_tree_title(ZoneText& out, const Outline& outline) {
  const Snapshot& snapshot = outline.snapshot();
  if (!snapshot.process.name.empty()) {
    out << printable(snapshot.process.name);
    if (!snapshot.process.label.empty()) out << " [" << printable(snapshot.process.label) << ']';
    // A merge has none.
    if (snapshot.process.pid != 0) out << " (pid " << snapshot.process.pid << ')';
    if (!snapshot.process.host.empty()) out << " on " << printable(snapshot.process.host);
    out << ", ";
  }
  if (snapshot.wall_ns != 0) out << scaled_time(snapshot.wall_ns) << " wall, ";
  out << scaled_time(snapshot.elapsed_ns) << (snapshot.wall_ns != 0 ? " elapsed in all processes" : " elapsed");
  if (snapshot.process.signal) out << ", ended by signal " << *snapshot.process.signal;
  if (snapshot.process.exit_status.value_or(0) != 0) out << ", failed with status " << *snapshot.process.exit_status;
  if (snapshot.resets != 0) out << ", " << snapshot.resets << (snapshot.resets == 1 ? " reset" : " resets");
  if (!snapshot.clock.empty()) out << ", " << printable(snapshot.clock) << " clock";
  if (outline.estimated()) out << ": " << estimates_label;
  out << (snapshot.process.ended == Ended::running ? " (still running, so not final)\n" : "\n");
}

}  // namespace

void write_tree(ZoneText& out, const Outline& outline) {
  write_abrupt_ends(out, outline);
  write_tree_title(out, outline);
  write_deadlocks(out, outline.snapshot());
  write_phase_table(out, outline);
  if (outline.hidden_phases() != 0) {
    out << "\nHidden: " << outline.hidden_phases() << (outline.hidden_phases() == 1 ? " path" : " paths")
        << ", still counted in totals and shares.\n";
  } else if (outline.rows().empty()) {
    out << "\nNo phases.\n";
  }
  write_folded_recursion(out, outline.snapshot());
  write_outside(out, outline);
  write_unmarked(out, outline.snapshot());
  write_overhead(out, outline);
  write_profiling(out, outline);
  write_waits(out, outline);
  write_heap(out, outline);
  write_metric_table(out, outline);
  write_thread_table(out, outline);
  write_slow_calls(out, outline);
  write_problem_table(out, outline.snapshot());
}

}  // namespace observatory::detail
