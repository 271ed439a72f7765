// The tree report's table of the phases and functions that hold the heap.
#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <string>
#include <tuple>
#include <vector>

#include "format/formats.h"
#include "format/sampled_rows.h"
#include "format/table.h"

namespace observatory::detail {
namespace {

constexpr std::size_t holders_listed = 8;
// A program that switches it on as it starts has missed nothing to speak of.
constexpr double least_missed_ns = 1e8;

struct HeapRow {
  std::string name;
  std::string source;
  double growth;
  double live;
  double allocated;
  const Functions* functions = nullptr;
};

/// Keeps those with a notable part of any figure, what grew most first.
void keep_notable(std::vector<HeapRow>& rows, HeapRow whole) {
  whole.growth = 0;
  for (const HeapRow& row : rows) whole.growth += std::abs(row.growth);
  std::erase_if(rows, [&](const HeapRow& row) {
    return std::ranges::none_of(std::array{&HeapRow::growth, &HeapRow::live, &HeapRow::allocated}, [&](auto figure) {
      return std::abs(row.*figure) * listed_sample_parts > whole.*figure;
    });
  });
  std::ranges::stable_sort(rows, std::greater(),
                           [](const HeapRow& row) { return std::tie(row.growth, row.live, row.allocated); });
}

std::vector<HeapRow> function_rows(const HeapRow& phase) {
  std::vector<HeapRow> rows;
  HeapRow rest{"  (no stack was taken)", "", phase.growth, phase.live, 0};
  for (const FunctionStats& function : flat_functions(*phase.functions)) {
    rows.push_back({"  " + function.name, source_place(function), static_cast<double>(function.growth_bytes),
                    static_cast<double>(function.live_bytes), static_cast<double>(function.allocated_bytes)});
    rest.growth -= rows.back().growth;
    rest.live -= rows.back().live;
  }
  if (rest.live > 0) rows.push_back(rest);
  keep_notable(rows, phase);
  rows.resize(std::min(rows.size(), holders_listed));
  return rows;
}

}  // namespace

void write_heap(ZoneText& out, const Outline& outline) {
  const Snapshot& snapshot = outline.snapshot();
  std::vector<HeapRow> rows;
  HeapRow whole{"all", "", 0, 0, 0};
  bool is_window = false;
  const auto add_path = [&](const std::optional<HeapStats>& heap, const std::string& path) {
    if (!heap) return;
    rows.push_back({path, "", heap->growth_bytes, heap->live_bytes, heap->allocated_bytes, &heap->functions});
    whole.growth += heap->growth_bytes;
    whole.live += heap->live_bytes;
    whole.allocated += heap->allocated_bytes;
    is_window = is_window || heap->growth_bytes != heap->live_bytes;
  };
  for_each_shown_path(outline, [&](const PhaseStats& phase, const std::string& path) { add_path(phase.heap, path); });
  add_path(snapshot.outside_heap, std::string(outside_name));
  if (snapshot.heap_profiled_ns == 0 && rows.empty()) return;
  if (snapshot.heap_missed_ns >= least_missed_ns) {
    out << "\nThe heap was not sampled for " << scaled_time(snapshot.heap_missed_ns)
        << " of the program's life. It has only what was allocated while it was, so a cache that turns over seems to "
           "grow.\n";
  }
  // Frees are seen while the switch is off, and allocations are not.
  is_window = is_window && covers_nearly_all(snapshot.heap_profiled_ns, snapshot);
  if (rows.empty()) out << "\nNo sample fell in the heap. One is taken for each 512 KiB allocated.\n";

  TextTable table{
      {"live"}, {"growth"}, {"allocated"}, {"source", Align::left}, {"heap, estimated from samples", Align::left}};
  const auto add_row = [&](const HeapRow& row) {
    table.add({scaled_bytes(row.live), is_window ? signed_bytes(row.growth) : "",
               snapshot.heap_profiled_ns != 0 ? scaled_bytes(row.allocated) : "", row.source, row.name});
  };
  if (rows.size() > 1) add_row(whole);
  keep_notable(rows, whole);
  for (const HeapRow& row : rows) {
    add_row(row);
    std::ranges::for_each(function_rows(row), add_row);
  }
  table.write(out);
}

}  // namespace observatory::detail
