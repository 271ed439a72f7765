// Self time by name, in the layout that V8's callstats tools read.
#include <algorithm>
#include <string>
#include <vector>

#include "format/formats.h"
#include "format/printable.h"
#include "format/quantity.h"
#include "model/by_name.h"

namespace observatory::detail {
namespace {

constexpr std::size_t flat_rule_width = 88;
constexpr std::size_t flat_name_width = 50;

struct FlatRow {
  std::string name;
  double self_ns = 0;
  double calls = 0;
};

/// Quotes a name that a parser would mistake for a separator line or for the Total row.
std::string flat_name(std::string_view name) {
  std::string word = printable_word(name);
  if (word == "Total" || word.starts_with("===") || word.starts_with("---")) return '\'' + word + '\'';
  return word;
}

std::vector<FlatRow> rows_by_name(const Outline& outline) {
  SumsByName sums;
  for (const OutlineRow& row : outline.rows()) {
    // The layout has no row without a share.
    if (!row.masked && !row.phase->idle) sums.add(*row.phase);
  }
  std::vector<FlatRow> rows;
  for (const NameSum& sum : sums.rows()) {
    rows.push_back({flat_name(sum.name), sum.totals[measure::self_ns], sum.totals[measure::calls]});
  }
  std::stable_sort(rows.begin(), rows.end(), [](const FlatRow& a, const FlatRow& b) { return a.self_ns > b.self_ns; });
  return rows;
}

/// At least one space comes first, however long the field is.
void write_flat_field(ZoneText& out, const std::string& field, std::size_t width) {
  out.repeat(' ', width - std::min(width - 1, field.size()));
  out << field;
}

void write_flat_row(ZoneText& out, const FlatRow& row, const FlatRow& total) {
  out << row.name;
  out.repeat(' ', flat_name_width - std::min(flat_name_width, printed_width(row.name)));
  write_flat_field(out, milliseconds_text(row.self_ns, 2) + "ms", 12);
  write_flat_field(out, share_text(row.self_ns, total.self_ns, 2), 8);
  write_flat_field(out, whole_number(row.calls), 10);
  write_flat_field(out, share_text(row.calls, total.calls, 2), 8);
  out << '\n';
}

}  // namespace

void write_flat(ZoneText& out, const Outline& outline) {
  const std::vector<FlatRow> rows = rows_by_name(outline);
  FlatRow total{"Total"};
  for (const FlatRow& row : rows) {
    total.self_ns += row.self_ns;
    total.calls += row.calls;
  }
  out << "Runtime Function/C++ Builtin                              Time             Count";
  if (outline.estimated()) out << "  (" << estimates_label << ')';
  out << '\n';
  out.repeat('=', flat_rule_width);
  out << '\n';
  for (const FlatRow& row : rows) write_flat_row(out, row, total);
  out.repeat('-', flat_rule_width);
  out << '\n';
  write_flat_row(out, total, total);
}

}  // namespace observatory::detail
