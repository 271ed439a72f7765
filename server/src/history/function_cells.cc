#include "history/function_cells.h"

#include <algorithm>

namespace observatory::server_detail::history {

const std::pmr::string* FunctionCells::intern(std::string_view text) {
  const auto known = texts_.find(text);
  return &*(known != texts_.end() ? known : texts_.emplace(text).first);
}

void FunctionCells::sample(const Snapshot& snapshot) {
  sample(snapshot.outside_functions, outside_);
  if (snapshot.functions_profiled_ns != 0) sample(snapshot.phases, TrendId());
}

void FunctionCells::sample(const std::vector<PhaseStats>& phases, TrendId parent) {
  for (const PhaseStats& phase : phases) {
    const TrendId id = parent.then(phase.name);
    if (!phase.functions.empty()) sample(phase.functions, by_path_[id.value()]);
    sample(phase.children, id);
  }
}

void FunctionCells::sample(const std::vector<FunctionStats>& functions, Entries& entries) {
  entries.reserve(functions.size());
  // Samples mostly keep their order, so each search starts after the last match.
  auto next = entries.begin();
  for (const FunctionStats& function : functions) {
    const auto is_same = [&](const Entry& entry) {
      return entry.line == function.line && std::string_view(*entry.name) == function.name &&
             std::string_view(*entry.file) == function.file;
    };
    auto entry = std::find_if(next, entries.end(), is_same);
    if (entry == entries.end()) {
      entry = std::find_if(entries.begin(), next, is_same);
      if (entry == next) {
        entry = entries.insert(entries.end(), {intern(function.name), intern(function.file), function.line,
                                               cells.make(), Entries(memory_)});
      }
    }
    cells[entry->slot] += function.cpu_ns;
    sample(function.children, entry->children);
    next = entry + 1;
  }
}

void FunctionCells::load(const Values& values, Snapshot& then) const {
  then.outside_functions = functions_of(outside_, values);
  if (!by_path_.empty()) load(values, then.phases, TrendId());
}

void FunctionCells::load(const Values& values, std::vector<PhaseStats>& phases, TrendId parent) const {
  for (PhaseStats& phase : phases) {
    const TrendId id = parent.then(phase.name);
    const auto known = by_path_.find(id.value());
    if (known != by_path_.end()) phase.functions = functions_of(known->second, values);
    load(values, phase.children, id);
  }
}

std::vector<FunctionStats> FunctionCells::functions_of(const Entries& entries, const Values& values) {
  std::vector<FunctionStats> functions;
  for (const Entry& entry : entries) {
    if (values[entry.slot] == 0) continue;
    functions.push_back({std::string(*entry.name), std::string(*entry.file), entry.line, values[entry.slot],
                         functions_of(entry.children, values)});
  }
  return functions;
}

}  // namespace observatory::server_detail::history
