// What the tables of functions, waits and the heap have in common.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "format/outline.h"
#include "format/quantity.h"
#include "format/zone_text.h"
#include "model/cpu_split.h"
#include "model/functions.h"

namespace observatory::detail {

/// A phase is listed if it has one part in this many of all, and a function if it has that of its phase's.
inline constexpr unsigned listed_sample_parts = 50;

inline std::string source_place(const FunctionStats& function) {
  const std::string file = function.file.substr(function.file.rfind('/') + 1);
  return function.line == 0 ? file : file + ':' + std::to_string(function.line);
}

/// Calls `visit(phase, path)` for each phase that is shown by name.
template <class Visit>
void for_each_shown_path(const Outline& outline, Visit visit) {
  std::vector<std::string> paths;
  for (const OutlineRow& row : outline.rows()) {
    paths.resize(row.depth);
    paths.push_back((paths.empty() ? "" : paths.back() + " > ").append(row.name()));
    if (!row.masked) visit(*row.phase, paths.back());
  }
}

inline void write_partial_note(ZoneText& out, const Snapshot& snapshot, double on_ns, std::string_view what) {
  if (on_ns == 0 || covers_nearly_all(on_ns, snapshot)) return;
  out << '\n' << what << " for only " << share_text(on_ns, snapshot.elapsed_ns, 0) << " of this time.\n";
}

}  // namespace observatory::detail
