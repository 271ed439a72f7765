#include "prometheus/phase_rows.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "prometheus/spelling.h"

namespace observatory::server_detail {
namespace {

void add_to_path_row(PathRow& row, const PhaseStats& phase) {
  row.self_ns += phase.self_ns;
  row.total_ns += phase.total_ns;
  row.calls += phase.calls;
  row.wait_ns += phase.wait_ns;
  if (phase.memory) {
    row.allocated_bytes = row.allocated_bytes.value_or(0) + phase.memory->allocated_bytes;
    row.peak_bytes = std::max(row.peak_bytes, phase.memory->peak_bytes);
  }
  row.counters.insert(row.counters.end(), phase.counters.begin(), phase.counters.end());
}

void merge_counters_by_name(std::vector<PhaseCounter>& counters) {
  std::sort(counters.begin(), counters.end(), [](const auto& a, const auto& b) { return a.name < b.name; });
  std::vector<PhaseCounter> merged;
  for (PhaseCounter& counter : counters) {
    if (!merged.empty() && merged.back().name == counter.name) {
      merged.back().value += counter.value;
    } else {
      merged.push_back(std::move(counter));
    }
  }
  counters = std::move(merged);
}

class PhaseFlattener {
 public:
  explicit PhaseFlattener(std::size_t max_paths) : max_paths_(max_paths) {}

  // The limit goes by id, not by place in the tree, so a path never moves into the overflow row later and makes it
  // leap. A parent's id is below its children's, so paths need spelling only while they are within the limit.
  void visit(const PhaseStats& phase, bool top_level) {
    const std::size_t parent_size = path_.size();
    if (phase.id <= max_paths_) {
      if (!top_level) path_ += '/';
      append_path_step(path_, phase.name);
    }
    // The tree's own overflow row has the labels of ours.
    if (phase.id > max_paths_ || (top_level && phase.name == overflow_label)) {
      add_to_path_row(overflow_row(phase.name), phase);
    } else {
      add_to_path_row(rows_.paths.emplace_back(PathRow{phase.name, path_}), phase);
    }
    NameRow& name = name_row(phase.name, phase.id);
    name.open += phase.open;
    name.budget_ns = std::max(name.budget_ns, phase.budget_ns);
    name.over_budget_calls += phase.over_budget_calls;
    if (phase.duration) name.durations.push_back(&*phase.duration);
    for (const PhaseStats& child : phase.children) visit(child, false);
    path_.resize(parent_size);
  }

  void count_stalls(const ThreadStats& thread) {
    for (auto frame = thread.stack.begin(); frame != thread.stack.end(); ++frame) {
      const auto same_stall = [&](const OpenPhase& outer) { return outer.stalled && outer.name == frame->name; };
      if (frame->stalled && std::none_of(thread.stack.begin(), frame, same_stall)) {
        ++name_row(frame->name, UINT32_MAX).stalled_threads;
      }
    }
  }

  PhaseRows finish() && {
    for (const auto& [name, index] : overflow_rows_) merge_counters_by_name(rows_.paths[index].counters);
    std::stable_sort(rows_.names.begin(), rows_.names.end(),
                     [](const NameRow& a, const NameRow& b) { return a.first_id < b.first_id; });
    return std::move(rows_);
  }

 private:
  PathRow& overflow_row(std::string_view name) {
    const auto [entry, added] = overflow_rows_.try_emplace(name, rows_.paths.size());
    if (added) rows_.paths.push_back({name, std::string(overflow_label)});
    return rows_.paths[entry->second];
  }

  NameRow& name_row(std::string_view name, std::uint32_t id) {
    const auto [entry, added] = name_rows_.try_emplace(name, rows_.names.size());
    if (added) rows_.names.push_back({name, id});
    NameRow& row = rows_.names[entry->second];
    row.first_id = std::min(row.first_id, id);
    return row;
  }

  std::size_t max_paths_;
  std::string path_;
  PhaseRows rows_;
  std::unordered_map<std::string_view, std::size_t> overflow_rows_;
  std::unordered_map<std::string_view, std::size_t> name_rows_;
};

}  // namespace

PhaseRows phase_rows(const Snapshot& snapshot, std::size_t max_paths) {
  PhaseFlattener flattener(max_paths);
  for (const PhaseStats& phase : snapshot.phases) flattener.visit(phase, true);
  for (const ThreadStats& thread : snapshot.threads) flattener.count_stalls(thread);
  return std::move(flattener).finish();
}

}  // namespace observatory::server_detail
