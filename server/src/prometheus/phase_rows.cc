#include "prometheus/phase_rows.h"

#include <algorithm>
#include <utility>

#include "model/overflow.h"
#include "prometheus/spelling.h"

namespace observatory::server_detail {
namespace {

class PhaseFlattener {
 public:
  explicit PhaseFlattener(std::size_t max_paths) : max_paths_(max_paths) {}

  // The limit goes by id, not by place in the tree, so a path never moves into the overflow row later and makes its
  // counter jump. A parent's id is below its children's, so paths need spelling only while they are within the limit.
  void visit(const PhaseStats& phase, bool top_level) {
    const std::size_t parent_size = path_.size();
    if (phase.id <= max_paths_) {
      if (!top_level) path_ += '/';
      append_path_step(path_, phase.name);
    }
    // The tree's own overflow row has the same labels as those of the paths past the limit.
    if (phase.id > max_paths_ || (top_level && phase.name == detail::overflow_text)) {
      if (past_limit_.add(phase) == past_limit_places_.size()) {
        past_limit_places_.push_back(paths_.size());
        paths_.push_back({.phase = phase.name, .path = std::string(detail::overflow_text), .is_idle = phase.idle});
      }
    } else {
      paths_.push_back({phase.name, path_, detail::MeasureTotals(phase), phase.counters, phase.idle});
    }
    names_.add(phase);
    for (const PhaseStats& child : phase.children) visit(child, false);
    path_.resize(parent_size);
  }

  void count_stalls(const ThreadStats& thread) {
    for (auto frame = thread.stack.begin(); frame != thread.stack.end(); ++frame) {
      const auto same_stall = [&](const OpenPhase& outer) { return outer.stalled && outer.name == frame->name; };
      if (frame->stalled && std::none_of(thread.stack.begin(), frame, same_stall)) {
        stall_places_.push_back(names_.place_of(frame->name));
      }
    }
  }

  PhaseRows finish() && {
    for (std::size_t i = 0; i < past_limit_places_.size(); ++i) {
      PathRow& row = paths_[past_limit_places_[i]];
      row.totals = past_limit_.rows()[i].totals;
      row.counters = past_limit_.rows()[i].counters();
      std::ranges::sort(row.counters, {}, &PhaseCounter::name);
    }
    std::vector<NameRow> names;
    names.reserve(names_.rows().size());
    for (const detail::NameSum& sum : names_.rows()) {
      NameRow& row = names.emplace_back(NameRow{sum});
      for (const PhaseStats* phase : sum.phases) row.first_id = std::min(row.first_id, phase->id);
    }
    for (const std::size_t place : stall_places_) ++names[place].stalled_threads;
    std::ranges::stable_sort(names, {}, &NameRow::first_id);
    return {std::move(paths_), std::move(names)};
  }

 private:
  std::size_t max_paths_;
  std::string path_;
  std::vector<PathRow> paths_;
  detail::SumsByName past_limit_;
  std::vector<std::size_t> past_limit_places_;  ///< Where each row of `past_limit_` goes in `paths_`.
  detail::SumsByName names_;
  std::vector<std::size_t> stall_places_;  ///< A place in `names_` for each thread and name that is stalled.
};

}  // namespace

PhaseRows phase_rows(const Snapshot& snapshot, std::size_t max_paths) {
  PhaseFlattener flattener(max_paths);
  for (const PhaseStats& phase : snapshot.phases) flattener.visit(phase, true);
  for (const ThreadStats& thread : snapshot.threads) flattener.count_stalls(thread);
  return std::move(flattener).finish();
}

}  // namespace observatory::server_detail
