#include "history/function_cells.h"

#include <algorithm>
#include <utility>

namespace observatory::server_detail::history {
namespace {

using detail::Functions;
using detail::FunctionWeights;
using detail::saturated;

TrendId outside_id() { return TrendId().then("heap"); }

}  // namespace

const std::pmr::string* FunctionCells::intern(std::string_view text) {
  const auto known = texts_.find(text);
  return &*(known != texts_.end() ? known : texts_.emplace(text).first);
}

void FunctionCells::sample(const Snapshot& snapshot) {
  sample(outside_id(), snapshot.outside_functions, snapshot.outside_waits, snapshot.outside_heap);
  if (snapshot.functions_profiled_ns + snapshot.waits_profiled_ns + snapshot.heap_profiled_ns == 0) return;
  sample(snapshot.phases, outside_id());
}

void FunctionCells::sample(const std::vector<PhaseStats>& phases, TrendId parent) {
  for (const PhaseStats& phase : phases) {
    const TrendId id = parent.then(phase.name);
    sample(id, phase.functions, phase.waits, phase.heap);
    sample(phase.children, id);
  }
}

void FunctionCells::sample(TrendId id, const Functions& functions, const std::vector<WaitStats>& waits,
                           const std::optional<HeapStats>& heap) {
  if (functions.empty() && waits.empty() && !heap) return;
  Trees& trees = by_path_.try_emplace(id.value(), memory_).first->second;
  sample(functions, detail::cpu_weights, trees.functions);
  std::size_t next = 0;
  for (const WaitStats& wait : waits) {
    const FunctionStats top{.name = wait.kind, .file = wait.on, .blocked_ns = saturated(wait.blocked_ns)};
    sample(wait.functions, detail::wait_weights, sample_one(top, detail::wait_weights, trees.waits, next).children);
  }
  if (!heap) return;
  const FunctionStats top{.allocated_bytes = saturated(heap->allocated_bytes),
                          .live_bytes = saturated(heap->live_bytes)};
  sample(heap->functions, detail::heap_weights, sample_one(top, detail::heap_weights, trees.heap, next = 0).children);
}

FunctionCells::Entry& FunctionCells::sample_one(const FunctionStats& function, FunctionWeights weights,
                                                Entries& entries, std::size_t& next) {
  const auto is_same = [&](const Entry& entry) {
    return entry.line == function.line && std::string_view(*entry.name) == function.name &&
           std::string_view(*entry.file) == function.file;
  };
  const auto from = entries.begin() + static_cast<std::ptrdiff_t>(next);
  auto entry = std::find_if(from, entries.end(), is_same);
  if (entry == entries.end()) {
    entry = std::find_if(entries.begin(), from, is_same);
    if (entry == from) {
      entry = entries.insert(entries.end(), {intern(function.name), intern(function.file), function.line,
                                             cells.make(weights.size()), Entries(memory_)});
    }
  }
  for (Slot i = 0; i < weights.size(); ++i) cells[entry->first + i] += function.*weights[i].field;
  next = static_cast<std::size_t>(entry - entries.begin()) + 1;
  return *entry;
}

void FunctionCells::sample(const Functions& functions, FunctionWeights weights, Entries& entries) {
  entries.reserve(functions.size());
  // Samples mostly keep their order, so each search starts after the last match.
  std::size_t next = 0;
  for (const FunctionStats& function : functions) {
    sample(function.children, weights, sample_one(function, weights, entries, next).children);
  }
}

void FunctionCells::load(const Values& values, Snapshot& then) const {
  if (by_path_.empty()) return;
  load(values, outside_id(), then.outside_functions, then.outside_waits, then.outside_heap);
  load(values, then.phases, outside_id());
}

void FunctionCells::load(const Values& values, std::vector<PhaseStats>& phases, TrendId parent) const {
  for (PhaseStats& phase : phases) {
    const TrendId id = parent.then(phase.name);
    load(values, id, phase.functions, phase.waits, phase.heap);
    load(values, phase.children, id);
  }
}

void FunctionCells::load(const Values& values, TrendId id, Functions& functions, std::vector<WaitStats>& waits,
                         std::optional<HeapStats>& heap) const {
  const auto known = by_path_.find(id.value());
  if (known == by_path_.end()) return;
  functions = functions_of(known->second.functions, detail::cpu_weights, values);
  for (FunctionStats& top : functions_of(known->second.waits, detail::wait_weights, values)) {
    waits.push_back({top.name, top.file, static_cast<double>(top.blocked_ns), std::move(top.children)});
  }
  for (FunctionStats& top : functions_of(known->second.heap, detail::heap_weights, values)) {
    const auto live_bytes = static_cast<double>(top.live_bytes);
    heap = {static_cast<double>(top.allocated_bytes), live_bytes, live_bytes, std::move(top.children)};
  }
}

Functions FunctionCells::functions_of(const Entries& entries, FunctionWeights weights, const Values& values) {
  Functions functions;
  for (const Entry& entry : entries) {
    if (std::ranges::max(std::span(values).subspan(entry.first, weights.size())) == 0) continue;
    FunctionStats& function =
        functions.emplace_back(FunctionStats{std::string(*entry.name), std::string(*entry.file), entry.line});
    for (Slot i = 0; i < weights.size(); ++i) function.*weights[i].field = values[entry.first + i];
    function.growth_bytes = static_cast<std::int64_t>(function.live_bytes);
    function.children = functions_of(entry.children, weights, values);
  }
  return functions;
}

std::optional<Slot> FunctionCells::live_bytes_of_path(std::uint64_t id) const {
  static_assert(detail::heap_weights[1].field == &FunctionStats::live_bytes);
  const auto known = by_path_.find(id);
  if (known == by_path_.end() || known->second.heap.empty()) return std::nullopt;
  return known->second.heap.front().first + 1;
}

}  // namespace observatory::server_detail::history
