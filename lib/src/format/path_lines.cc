// The two reports for other programs that name each row by its whole path: nvp and folded.
#include <algorithm>
#include <string>
#include <vector>

#include "format/formats.h"
#include "format/printable.h"
#include "format/quantity.h"
#include "model/functions.h"
#include "model/measures.h"

namespace observatory::detail {
namespace {

/// Calls `visit(path, row)` for each row. A path is the names, each through `spell`, joined by `separator`.
template <class Spell, class Visit>
void for_each_spelled_path(const Outline& outline, char separator, Spell spell, Visit visit) {
  std::string path;
  std::vector<std::size_t> ends;
  for (const OutlineRow& row : outline.rows()) {
    ends.resize(row.depth);
    path.resize(ends.empty() ? 0 : ends.back());
    if (!ends.empty()) path += separator;
    path += spell(row.name());
    ends.push_back(path.size());
    visit(path, row);
  }
}

}  // namespace

void write_nvp(ZoneText& out, const Outline& outline) {
  if (outline.estimated()) out << '"' << estimates_label << "\"=1\n";
  const auto spell = [](std::string_view name) { return percent_escaped(name, "%/\"=\\"); };
  const bool has_memory =
      std::ranges::any_of(outline.snapshot().phases, [](const PhaseStats& phase) { return phase.memory.has_value(); });
  for_each_spelled_path(outline, '/', spell, [&](const std::string& path, const OutlineRow& row) {
    if (row.masked) return;
    const PhaseStats& phase = *row.phase;
    out << '"' << path << "_time\"=" << milliseconds_text(phase.total_ns, 6) << '\n';
    if (has_memory) out << '"' << path << "_space\"=" << whole_number(measure::allocated_bytes.value(phase)) << '\n';
  });
}

void write_folded(ZoneText& out, const Outline& outline, bool with_functions) {
  // The format has no comments, but a stack of no weight changes no graph.
  if (outline.estimated()) out << '(' << estimates_label << ") 0\n";
  const auto spell = [](std::string_view name) {
    std::string frame = printable(name.empty() ? "_" : name);
    std::replace(frame.begin(), frame.end(), ';', '_');
    return frame;
  };
  // Gives the part of `self_ns` that is in no function.
  const auto write_stacks = [&](std::string_view path, const Functions& functions, double self_ns) {
    if (!with_functions) return self_ns;
    return for_each_stack(functions, self_ns, [&](std::span<const FunctionStats* const> stack, double ns) {
      out << path;
      for (const FunctionStats* function : stack) out << ';' << spell(function->name);
      out << ' ' << whole_number(ns) << '\n';
    });
  };
  write_stacks(outside_name, outline.snapshot().outside_functions, outside_and_unmarked_ns(outline.snapshot()));
  for_each_spelled_path(outline, ';', spell, [&](const std::string& path, const OutlineRow& row) {
    const double rest_ns = write_stacks(path, row.phase->functions, row.phase->self_ns);
    if (rest_ns != 0) out << path << ' ' << whole_number(rest_ns) << '\n';
    // A viewer adds up the widths itself, so leaving this out would shrink every frame above.
    if (row.unlisted_ns != 0) out << path << ';' << masked_name << ' ' << whole_number(row.unlisted_ns) << '\n';
  });
}

}  // namespace observatory::detail
