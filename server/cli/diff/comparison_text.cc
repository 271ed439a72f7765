#include "diff/comparison_text.h"

#include <algorithm>
#include <array>
#include <span>

#include "format/json_writer.h"
#include "format/printable.h"
#include "format/quantity.h"
#include "format/table.h"
#include "terminal/messages.h"

namespace observatory::cli {
namespace {

/// Of one table, so that a comment stays within what code hosts take.
constexpr std::size_t most_markdown_rows = 50;

std::string_view word_for(Verdict verdict) {
  constexpr std::array words{"slower", "faster", "new", "gone", "unsure", "same"};
  return words.at(static_cast<std::size_t>(verdict));
}

std::string change_text(double change) {
  if (!std::isfinite(change)) return "";
  return (change < 0 ? '-' : '+') + detail::share_text(std::abs(change), 1.0, 1);
}

std::string percent_text(double fraction) { return detail::exact_number(std::round(fraction * 1e8) / 1e6) + '%'; }

std::string time_text(double ns) { return std::isfinite(ns) ? detail::scaled_time(ns) : "-"; }

std::string runs_text(std::size_t runs) {
  return runs > Runs::most_per_side ? "over " + std::to_string(Runs::most_per_side) : std::to_string(runs);
}

/// One figure if both sides have the same.
std::string both_sides(const BySide<double>& figure, std::string (*text)(double)) {
  const std::string before = text(figure.before);
  const std::string after = text(figure.after);
  return before == after ? before : before + " -> " + after;
}

std::string path_text(const PathChange& row) {
  std::string text;
  for (const std::string& name : row.path) text.append(&name == row.path.data() ? "" : " / ").append(name);
  return text;
}

constexpr std::array<std::string_view, 9> column_names{
    "verdict", "before", "after", "change", "95% interval", "p", "calls", "time per call", "runs needed"};

std::array<std::string, column_names.size()> cells_of(const PathChange& row) {
  constexpr double least_p_shown = 0.001;
  std::string p;
  if (std::isfinite(row.p)) p = row.p < least_p_shown ? "<0.001" : detail::exact_number(std::ceil(row.p * 1e3) / 1e3);
  return {std::string(word_for(row.verdict)),
          row.verdict == Verdict::added ? "-" : time_text(row.self_ns.before),
          row.verdict == Verdict::gone ? "-" : time_text(row.self_ns.after),
          change_text(row.change),
          std::isfinite(row.low) ? change_text(row.low) + " to " + change_text(row.high) : "",
          p,
          both_sides(row.calls, [](double calls) { return detail::whole_number(calls); }),
          both_sides(row.per_call_ns, time_text),
          row.runs_needed == 0 ? "" : runs_text(row.runs_needed)};
}

std::string headline(const Comparison& comparison) {
  std::string line;
  for (const Verdict verdict :
       {Verdict::slower, Verdict::faster, Verdict::added, Verdict::gone, Verdict::unsure, Verdict::same}) {
    const std::size_t count = comparison.count(verdict);
    if (count != 0 || verdict == Verdict::slower) {
      line.append(line.empty() ? "" : ", ").append(std::to_string(count)).append(" ").append(word_for(verdict));
    }
  }
  return line + '.';
}

std::string method_line(const Comparison& comparison) {
  const BySide<double>& total = comparison.total_ns;
  std::string line = std::string(comparison.options.computing ? "Median computing time" : "Median self time") +
                     ", tested per " + (comparison.options.per_call ? "call" : "run") + ", of " +
                     counted(comparison.runs.before, "run") + " before and " + std::to_string(comparison.runs.after) +
                     " after. The threshold is " + percent_text(comparison.options.threshold) +
                     ". All phases: " + time_text(total.before) + " -> " + time_text(total.after);
  if (total.before != 0) line += " (" + change_text(total.after / total.before - 1) + ')';
  if (comparison.ignored == 0) return line + '.';
  return line + ". Not tested: " + counted(comparison.ignored, "small path") + ", within " +
         percent_text(comparison.options.ignored) + " of the time together.";
}

/// What would help. Empty if nothing is unsure.
std::string advice(const Comparison& comparison) {
  const auto largest = std::ranges::find(comparison.paths, Verdict::unsure, &PathChange::verdict);
  if (largest == comparison.paths.end()) return "";
  if (comparison.too_few_runs) {
    return "Too few runs to show any change among " + counted(comparison.tested, "path") + ". Use at least " +
           counted(comparison.fewest_runs, "run") + " a side.";
  }
  const std::string start =
      "An unsure path may or may not have changed by " + percent_text(comparison.options.threshold) + ". ";
  if (largest->runs_needed == 0)
    return start + "The largest is close to that. More runs, or another --fail-over, would settle it.";
  const std::string runs = runs_text(largest->runs_needed) + " runs a side";
  if (!std::isfinite(largest->detectable)) return start + "The largest has to be in " + runs + '.';
  return start + "In the largest, these runs can show a change of about " +
         detail::share_text(largest->detectable, 1.0, 0) + ", and the threshold needs " + runs +
         (comparison.options.computing ? ". Longer runs or a quieter machine lower the noise."
                                       : ". Longer runs, a quieter machine or --cpu lower the noise.");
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

std::string markdown_table(std::span<const PathChange> rows) {
  if (rows.empty()) return "";
  // Only unsure paths have the last column.
  const std::size_t columns = column_names.size() - (rows.front().verdict == Verdict::unsure ? 0 : 1);
  std::string text = "\n| path |";
  for (const std::string_view name : std::span(column_names).first(columns)) text.append(" ").append(name).append(" |");
  text += "\n|---|---|";
  for (std::size_t i = 1; i < columns; ++i) text += "--:|";
  for (const PathChange& row : rows.first(std::min(rows.size(), most_markdown_rows))) {
    auto cells = cells_of(row);
    if (row.verdict == Verdict::slower) cells[0] = "**" + cells[0] + "**";
    text += "\n| " + as_code(path_text(row)) + " |";
    for (const std::string& cell : std::span(cells).first(columns)) text += ' ' + cell + " |";
  }
  if (rows.size() > most_markdown_rows)
    text += "\n\nAnd " + std::to_string(rows.size() - most_markdown_rows) + " more.";
  return text + '\n';
}

void write_number(detail::JsonWriter& json, std::string_view key, double value) {
  if (!std::isfinite(value)) return json.null_field(key);
  json.field(key, value);
}

void write_sides(detail::JsonWriter& json, const std::string& suffix, const BySide<double>& figure) {
  write_number(json, "before" + suffix, figure.before);
  write_number(json, "after" + suffix, figure.after);
}

void write_path_change(detail::JsonWriter& json, const PathChange& row) {
  json.open('{');
  json.key("path");
  json.open('[');
  for (const std::string& name : row.path) json.value(name);
  json.close(']');
  json.field("verdict", word_for(row.verdict));
  write_sides(json, "_ns", row.self_ns);
  write_number(json, "change", row.change);
  write_number(json, "change_low", row.low);
  write_number(json, "change_high", row.high);
  write_number(json, "p", row.p);
  write_sides(json, "_calls", row.calls);
  write_sides(json, "_per_call_ns", row.per_call_ns);
  json.field_if_set("runs_needed", row.runs_needed);
  json.close('}');
}

}  // namespace

std::string as_text(const Comparison& comparison) {
  using detail::Align;
  const auto& name = column_names;
  detail::TextTable table{
      {name[0], Align::left}, {name[1]}, {name[2]}, {name[3]}, {name[4]}, {name[5]}, {name[6]}, {name[7]}, {name[8]},
      {"path", Align::left}};
  for (const PathChange& row : comparison.paths) {
    const auto cell = cells_of(row);
    table.add({cell[0], cell[1], cell[2], cell[3], cell[4], cell[5], cell[6], cell[7], cell[8], path_text(row)});
  }
  detail::ZoneText out;
  out << method_line(comparison) << '\n';
  table.write(out);
  out << '\n' << headline(comparison) << '\n';
  if (const std::string help = advice(comparison); !help.empty()) out << help << '\n';
  Zone zone;
  return std::string(out.give_to(zone));
}

std::string as_markdown(const Comparison& comparison) {
  const std::span<const PathChange> all = comparison.paths;
  const std::size_t undecided = comparison.count(Verdict::unsure) + comparison.count(Verdict::same);
  std::string text = "**" + headline(comparison) + "** " + method_line(comparison) + '\n';
  text += markdown_table(all.first(all.size() - undecided));
  if (const std::string help = advice(comparison); !help.empty()) text += '\n' + help + '\n';
  if (undecided == 0) return text;
  return text + "\n<details><summary>" + counted(undecided, "other path") + "</summary>\n" +
         markdown_table(all.last(undecided)) + "\n</details>\n";
}

std::string as_json(const Comparison& comparison) {
  detail::ZoneText out;
  detail::JsonWriter json(out);
  json.open('{');
  json.field("threshold", comparison.options.threshold);
  json.field("tested", comparison.options.per_call ? "per_call" : "per_run");
  json.field("time", comparison.options.computing ? "computing" : "self");
  json.field("before_runs", comparison.runs.before);
  json.field("after_runs", comparison.runs.after);
  write_sides(json, "_ns", comparison.total_ns);
  json.field("ignored_paths", comparison.ignored);
  json.field_if_set("advice", advice(comparison));
  json.key("phases");
  json.open('[');
  for (const PathChange& row : comparison.paths) write_path_change(json, row);
  json.close(']');
  json.close('}');
  out << '\n';
  Zone zone;
  return std::string(out.give_to(zone));
}

}  // namespace observatory::cli
