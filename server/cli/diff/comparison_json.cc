#include "diff/comparison_text.h"
#include "diff/wording.h"
#include "format/json_writer.h"

namespace observatory::cli {
namespace {

using detail::JsonWriter;

void write_number(JsonWriter& json, std::string_view key, double value) {
  if (!std::isfinite(value)) return json.null_field(key);
  json.field(key, value);
}

void write_sides(JsonWriter& json, const std::string& suffix, const BySide<double>& figure) {
  write_number(json, "before" + suffix, figure.before);
  write_number(json, "after" + suffix, figure.after);
}

template <class Item, class Write>
void write_list(JsonWriter& json, const std::vector<Item>& items, Write write) {
  json.open('[');
  for (const Item& item : items) write(item);
  json.close(']');
}

void write_names(JsonWriter& json, const std::vector<std::string>& names) {
  write_list(json, names, [&](const std::string& name) { json.value(name); });
}

/// `unit` ends the keys of amounts.
void write_path_change(JsonWriter& json, const PathChange& row, const std::string& unit) {
  json.open('{');
  json.field("verdict", word_for(row.verdict));
  json.key("path");
  write_names(json, row.path);
  write_sides(json, unit, row.amount);
  write_number(json, "change", row.change);
  write_number(json, "change_low", row.low);
  write_number(json, "change_high", row.high);
  write_number(json, "p", row.p);
  write_sides(json, "_calls", row.calls);
  write_sides(json, "_per_call" + unit, row.per_call);
  json.field_if_set("runs_needed", row.runs_needed);
  json.key("causes");
  write_list(json, row.causes, [&](const Cause& cause) { write_names(json, cause.path); });
  json.key("moved");
  write_names(json, row.moved);
  json.key("functions");
  write_list(json, row.functions, [&](const FunctionChange& function) {
    json.open('{');
    json.field("name", function.name);
    write_sides(json, "_ns", function.cpu_ns);
    json.close('}');
  });
  json.close('}');
}

void write_comparison(JsonWriter& json, const Comparison& comparison) {
  const Quantity quantity = comparison.selection.quantity;
  const std::string unit = is_bytes(quantity) ? "_bytes" : "_ns";
  json.open('{');
  json.field("headline", headline(comparison));
  json.key("total");
  write_path_change(json, comparison.total, unit);
  json.field("threshold", comparison.options.threshold);
  json.field("tested", comparison.options.per_call ? "per_call" : "per_run");
  if (!is_bytes(quantity)) json.field("time", quantity == Quantity::computing ? "computing" : "self");
  json.field("before_runs", comparison.runs.before);
  json.field("after_runs", comparison.runs.after);
  json.field("failed_runs", comparison.failed_runs);
  write_sides(json, unit, comparison.total.amount);
  json.field("ignored_paths", comparison.ignored);
  json.field_if_set("advice", advice(comparison));
  json.key("phases");
  write_list(json, comparison.paths, [&](const PathChange& row) { write_path_change(json, row, unit); });
  for (const Comparison& live : comparison.by_live_bytes) {
    json.key("live");
    write_comparison(json, live);
  }
  json.close('}');
}

}  // namespace

std::string as_json(const Comparison& comparison) {
  detail::ZoneText out;
  JsonWriter json(out);
  write_comparison(json, comparison);
  out << '\n';
  Zone zone;
  return std::string(out.give_to(zone));
}

}  // namespace observatory::cli
