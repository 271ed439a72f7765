#include "diff/runs.h"

#include "model/cpu_split.h"
#include "model/measures.h"
#include "terminal/messages.h"

namespace observatory::cli {
namespace {

constexpr std::size_t no_parent = SIZE_MAX;

}  // namespace

void Runs::add(Side side, const Snapshot& run) {
  if (totals_ns_[side].size() == most_per_side) {
    throw Failure(side == Side::before ? "--before" : "--after",
                  "It has over the limit of " + counted(most_per_side, "run") + '.');
  }
  std::map<std::size_t, PathFigures> figures;
  add_level(run.phases, no_parent, figures);
  double& total_ns = totals_ns_[side].emplace_back();
  for (const auto& [place, one] : figures) {
    if (one.self_ns != 0 || one.calls != 0) paths_[place].runs[side].push_back(one);
    total_ns += one.self_ns;
  }
}

void Runs::add_level(const std::vector<PhaseStats>& phases, std::size_t parent,
                     std::map<std::size_t, PathFigures>& run) {
  for (const PhaseStats& phase : phases) {
    const auto [entry, added] = places_.try_emplace({parent, phase.name}, paths_.size());
    const std::size_t place = entry->second;
    if (added) {
      std::vector<std::string> path = parent == no_parent ? std::vector<std::string>() : paths_[parent].path;
      path.push_back(phase.name);
      paths_.push_back({std::move(path)});
    }
    run[place].self_ns +=
        static_cast<double>(computing_ ? detail::computing_ns(phase) : detail::measure::self_ns.value(phase));
    run[place].calls += static_cast<double>(detail::measure::calls.value(phase) + phase.open);
    add_level(phase.children, place, run);
  }
}

}  // namespace observatory::cli
