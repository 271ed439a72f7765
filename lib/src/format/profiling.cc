// The tree report's table of the functions inside each large self time, and its notes on profiling.
#include <algorithm>
#include <string>
#include <vector>

#include "format/formats.h"
#include "format/quantity.h"
#include "format/table.h"
#include "model/cpu_split.h"
#include "model/functions.h"
#include "model/measures.h"

namespace observatory::detail {
namespace {

// A phase is listed if it has one part in this many of all samples, and a function if it has that of its phase's.
constexpr unsigned listed_sample_parts = 50;
constexpr std::size_t functions_listed = 5;

std::string source_place(const FunctionStats& function) {
  const std::string file = function.file.substr(function.file.rfind('/') + 1);
  return function.line == 0 ? file : file + ':' + std::to_string(function.line);
}

void add_function_rows(TextTable& table, std::string_view path, const Functions& functions, double all_ns) {
  const double phase_ns = sampled_ns(functions);
  if (phase_ns == 0 || phase_ns * listed_sample_parts < all_ns) return;
  table.add({scaled_time(phase_ns), "", "", path});
  const Functions flat = flat_functions(functions);
  for (std::size_t i = 0; i < std::min(flat.size(), functions_listed); ++i) {
    if (flat[i].cpu_ns < phase_ns / listed_sample_parts) break;
    table.add({scaled_time(flat[i].cpu_ns), share_text(flat[i].cpu_ns, phase_ns, 0), source_place(flat[i]),
               "  " + flat[i].name});
  }
}

void write_partial_note(ZoneText& out, const Snapshot& snapshot, double on_ns, std::string_view what) {
  const double elapsed_ns = snapshot.elapsed_ns;
  if (on_ns == 0 || covers_nearly_all(on_ns, snapshot)) return;
  out << '\n' << what << " for only " << share_text(on_ns, elapsed_ns, 0) << " of this time.\n";
}

}  // namespace

void write_profiling(ZoneText& out, const Outline& outline) {
  const Snapshot& snapshot = outline.snapshot();
  write_partial_note(out, snapshot, snapshot.cpu_profiled_ns, "Self time was split");
  write_partial_note(out, snapshot, snapshot.functions_profiled_ns, "Functions were sampled");
  double all_ns = sampled_ns(snapshot.outside_functions);
  for (const OutlineRow& row : outline.rows()) all_ns += sampled_ns(row.phase->functions);
  if (all_ns == 0) return;
  // Names come last, since they can be very long.
  TextTable table{{"cpu"}, {"share"}, {"source", Align::left}, {"functions in self time, sampled", Align::left}};
  std::vector<std::string> paths;
  for (const OutlineRow& row : outline.rows()) {
    paths.resize(row.depth);
    paths.push_back((paths.empty() ? "" : paths.back() + " > ").append(row.name()));
    if (!row.masked) add_function_rows(table, paths.back(), row.phase->functions, all_ns);
  }
  add_function_rows(table, outside_name, snapshot.outside_functions, all_ns);
  table.write(out);
}

}  // namespace observatory::detail
