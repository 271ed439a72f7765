// The tree report's table of the functions inside each large self time, and its notes on profiling.
#include <algorithm>
#include <string>
#include <vector>

#include "format/formats.h"
#include "format/quantity.h"
#include "format/sampled_rows.h"
#include "format/table.h"
#include "model/cpu_split.h"
#include "model/functions.h"
#include "model/measures.h"

namespace observatory::detail {
namespace {

constexpr std::size_t functions_listed = 5;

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
  for_each_shown_path(outline, [&](const PhaseStats& phase, const std::string& path) {
    add_function_rows(table, path, phase.functions, all_ns);
  });
  add_function_rows(table, outside_name, snapshot.outside_functions, all_ns);
  table.write(out);
}

}  // namespace observatory::detail
