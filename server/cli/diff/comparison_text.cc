#include "diff/comparison_text.h"

#include <algorithm>
#include <array>
#include <span>

#include "diff/wording.h"
#include "format/printable.h"
#include "format/quantity.h"
#include "format/table.h"
#include "model/functions.h"
#include "terminal/messages.h"

namespace observatory::cli {
namespace {

/// Of one table, so that a comment stays within what code hosts take.
constexpr std::size_t most_markdown_rows = 50;
constexpr std::size_t most_markdown_reasons = 10;

/// One figure if both sides have the same.
std::string both_sides(const std::string& before, const std::string& after) {
  return before == after ? before : before + " -> " + after;
}

std::string path_text(const Path& path) {
  std::string text;
  for (const std::string& name : path) text.append(&name == path.data() ? "" : " / ").append(name);
  return text;
}

constexpr std::array<std::string_view, 9> column_names{"verdict", "before", "after",    "change",     "95% interval",
                                                       "p",       "calls",  "per call", "runs needed"};

std::array<std::string, column_names.size()> cells_of(const PathChange& row, Quantity quantity) {
  constexpr double least_p_shown = 0.001;
  std::string p;
  if (std::isfinite(row.p)) p = row.p < least_p_shown ? "<0.001" : detail::exact_number(std::ceil(row.p * 1e3) / 1e3);
  const auto text = [&](double amount) { return amount_text(amount, quantity); };
  const bool has_calls = !std::isnan(row.calls.before);
  return {std::string(word_for(row.verdict, quantity)),
          row.verdict == Verdict::added ? "-" : text(row.amount.before),
          row.verdict == Verdict::gone ? "-" : text(row.amount.after),
          change_text(row.change),
          interval_text(row),
          p,
          has_calls ? both_sides(detail::whole_number(row.calls.before), detail::whole_number(row.calls.after)) : "",
          has_calls ? both_sides(text(row.per_call.before), text(row.per_call.after)) : "",
          row.runs_needed == 0 ? "" : runs_text(row.runs_needed)};
}

using Spell = std::string (*)(std::string_view);

/// What is known of why a row changed, a line for each thing. Names go through `spell`.
std::vector<std::string> reasons_of(const PathChange& row, Quantity quantity, Spell spell) {
  std::vector<std::string> reasons;
  for (const std::string& name : row.moved) {
    reasons.push_back(name == detail::outside_name ? "has what phases saved"
                      : row.change > 0             ? "has " + spell(name) + " that ran elsewhere before"
                                                   : "had " + spell(name) + " that runs elsewhere now");
  }
  for (const Cause& cause : row.causes) {
    if (row.verdict == Verdict::moved) break;
    reasons.push_back((cause.verdict == Verdict::added ? "includes the new " : "included the gone ") +
                      spell(path_text(cause.path)) + ", " + amount_text(cause.amount, quantity));
  }
  for (const auto& [name, cpu_ns] : row.functions) {
    reasons.push_back("sampled " + detail::scaled_time(cpu_ns.before) + " -> " + detail::scaled_time(cpu_ns.after) +
                      " in " + spell(name));
  }
  return reasons;
}

std::string tally(const Comparison& comparison) {
  std::string line;
  for (const Verdict verdict : {Verdict::slower, Verdict::faster, Verdict::moved, Verdict::added, Verdict::gone,
                                Verdict::unsure, Verdict::same}) {
    const std::size_t count = comparison.count(verdict);
    if (count == 0) continue;
    line.append(line.empty() ? "" : ", ").append(std::to_string(count) + ' ');
    line.append(word_for(verdict, comparison.selection.quantity));
  }
  return (comparison.options.by_name ? "Names: " : "Paths: ") + line + '.';
}

bool is_word_character(char c) noexcept {
  return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/// Inside the element no host makes a link or a mention, and as references no characters are markup.
std::string as_code(std::string_view raw) {
  const std::string text = detail::printable(raw);
  std::string code = "<code>";
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const bool joins_a_word = c == '_' && i > 0 && is_word_character(text[i - 1]) && is_word_character(text[i + 1]);
    const bool starts_a_link = (c == ':' && text[i + 1] == '/') || (c == '.' && text.substr(0, i).ends_with("www"));
    const bool is_markup =
        starts_a_link || (!joins_a_word && std::string_view("\\`*_[]<>&|~$@#").find(c) != std::string_view::npos);
    code += is_markup ? "&#" + std::to_string(static_cast<int>(c)) + ';' : std::string(1, c);
  }
  return code + "</code>";
}

std::string markdown_table(std::span<const PathChange> rows, Quantity quantity) {
  if (rows.empty()) return "";
  // Only unsure paths have the last column.
  const std::size_t columns = column_names.size() - (rows.front().verdict == Verdict::unsure ? 0 : 1);
  std::string text = "\n| path |";
  for (const std::string_view name : std::span(column_names).first(columns)) text.append(" ").append(name).append(" |");
  text += "\n|---|---|";
  for (std::size_t i = 1; i < columns; ++i) text += "--:|";
  for (const PathChange& row : rows.first(std::min(rows.size(), most_markdown_rows))) {
    auto cells = cells_of(row, quantity);
    if (row.verdict == Verdict::slower) cells[0] = "**" + cells[0] + "**";
    text += "\n| " + as_code(path_text(row.path)) + " |";
    for (const std::string& cell : std::span(cells).first(columns)) text += ' ' + cell + " |";
  }
  if (rows.size() > most_markdown_rows)
    text += "\n\nAnd " + std::to_string(rows.size() - most_markdown_rows) + " more.";
  return text + '\n';
}

std::string markdown_reasons(std::span<const PathChange> rows, Quantity quantity) {
  std::string text;
  for (const PathChange& row : rows.first(std::min(rows.size(), most_markdown_reasons))) {
    const std::vector<std::string> reasons = reasons_of(row, quantity, as_code);
    if (!reasons.empty()) text += "- " + as_code(path_text(row.path)) + '\n';
    for (const std::string& reason : reasons) text += "  - " + reason + '\n';
  }
  return text.empty() ? "" : '\n' + text;
}

}  // namespace

std::string as_text(const Comparison& comparison) {
  using detail::Align;
  const Quantity quantity = comparison.selection.quantity;
  const auto& name = column_names;
  detail::TextTable table{
      {name[0], Align::left}, {name[1]}, {name[2]}, {name[3]}, {name[4]}, {name[5]}, {name[6]}, {name[7]}, {name[8]},
      {"path", Align::left}};
  for (const PathChange& row : comparison.paths) {
    const auto cell = cells_of(row, quantity);
    table.add({cell[0], cell[1], cell[2], cell[3], cell[4], cell[5], cell[6], cell[7], cell[8], path_text(row.path)});
  }
  detail::ZoneText out;
  out << headline(comparison) << '\n' << method_line(comparison) << '\n';
  table.write(out);
  for (const PathChange& row : comparison.paths) {
    const std::vector<std::string> reasons = reasons_of(row, quantity, detail::printable);
    if (!reasons.empty()) out << '\n' << detail::printable(path_text(row.path)) << '\n';
    for (const std::string& reason : reasons) out << "  " << reason << '\n';
  }
  out << '\n' << tally(comparison) << '\n';
  if (const std::string help = advice(comparison); !help.empty()) out << help << '\n';
  for (const Comparison& live : comparison.by_live_bytes) out << '\n' << as_text(live);
  Zone zone;
  return std::string(out.give_to(zone));
}

std::string as_markdown(const Comparison& comparison) {
  const Quantity quantity = comparison.selection.quantity;
  const std::span<const PathChange> all = comparison.paths;
  const std::size_t undecided = comparison.count(Verdict::unsure) + comparison.count(Verdict::same);
  std::string text = "**" + headline(comparison) + "**\n\n" + method_line(comparison) + ' ' + tally(comparison) + '\n';
  text += markdown_table(all.first(all.size() - undecided), quantity) + markdown_reasons(all, quantity);
  if (const std::string help = advice(comparison); !help.empty()) text += '\n' + help + '\n';
  if (undecided != 0) {
    text += "\n<details><summary>" + counted(undecided, "other path") + "</summary>\n" +
            markdown_table(all.last(undecided), quantity) + "\n</details>\n";
  }
  for (const Comparison& live : comparison.by_live_bytes) text += '\n' + as_markdown(live);
  return text;
}

}  // namespace observatory::cli
