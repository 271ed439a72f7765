#include "view/live_folder.h"

#include <algorithm>
#include <filesystem>
#include <utility>
#include <vector>

#include "input/box_file.h"
#include "input/dump_file.h"
#include "input/running_sum.h"
#include "terminal/messages.h"
#include "view/program_total.h"

namespace observatory::cli {
namespace {

std::string stem_of(const std::string& name) { return name.substr(0, name.rfind('.')); }

/// A reading of a running thread errs on the low side. Gives what that adds to the totals of these phases.
double keep_times_from_falling(std::vector<PhaseStats>& phases, const std::vector<PhaseStats>& before) {
  std::map<std::string, std::size_t> places;
  for (const PhaseStats& phase : phases) places.emplace(phase.name, places.size());
  double all_ns = 0;
  for (const PhaseStats& old : before) {
    const auto place = places.find(old.name);
    if (place == places.end()) {
      all_ns += phases.emplace_back(old).total_ns;
      continue;
    }
    PhaseStats& phase = phases[place->second];
    const double own_ns = std::max(old.self_ns - phase.self_ns, 0.0);
    const double rise_ns = own_ns + keep_times_from_falling(phase.children, old.children);
    phase.self_ns += own_ns;
    phase.total_ns += rise_ns;
    if (phase.duration && old.duration) phase.duration->sum_ns = std::max(phase.duration->sum_ns, old.duration->sum_ns);
    all_ns += rise_ns;
  }
  return all_ns;
}

Snapshot add_up(std::vector<Snapshot> parts) {
  RunningSum sum;
  for (Snapshot& part : parts) sum.add(std::move(part));
  return std::move(sum).take();
}

}  // namespace

bool LiveFolder::is_worth_following(const std::string& path) {
  const std::vector<std::string> names = list_dumps(path);
  return names.empty() || std::ranges::any_of(names, [&](const std::string& name) {
           return is_box_name(name) && is_box_in_use(path + '/' + name);
         });
}

Snapshot LiveFolder::read_traces(const std::string& path) {
  RunningSum sum;
  const std::string folder = path + '/';
  for (const std::string& name : list_dumps(path)) {
    try {
      std::optional<Snapshot> one = is_box_name(name) ? read_box_file(folder + name, true) : std::nullopt;
      if (one) sum.add({.process = one->process, .clock = one->clock, .trace = std::move(one->trace)});
    } catch (const Failure&) {
      continue;  // A refresh names it.
    }
  }
  return std::move(sum).take();
}

void LiveFolder::finish(const std::string& stem, Snapshot last) {
  drop_levels(last);
  last.trace.reset();
  ended_processes_.add(last);
  ended_.push_back(std::move(last));
  constexpr std::size_t most_held = 256;
  if (ended_.size() == most_held) ended_ = {add_up(std::move(ended_))};
  running_.erase(stem);
  finished_.insert(stem);
}

void LiveFolder::read(const std::string& name, const std::string& stem) {
  const auto known = running_.find(stem);
  const Running* before = known == running_.end() ? nullptr : &known->second;
  const Moment now = Moment::now();
  const std::string path = path_ + '/' + name;
  std::optional<Snapshot> next =
      is_box_name(name) ? read_box_file(path, false, before != nullptr ? std::optional(before->read_at) : std::nullopt)
                        : read_dump_file(path);
  if (!next) return;
  // reset() would make a sum fall. The dump at exit counts from it, so there the last reading stands.
  if (next->since_start) next = Snapshot(*next->since_start);
  if (before != nullptr && next->resets != 0 && next->process.ended == Ended::exit)
    return finish(stem, before->snapshot);
  if (before != nullptr) {
    keep_times_from_falling(next->phases, before->snapshot.phases);
    next->elapsed_ns = std::max(next->elapsed_ns, before->snapshot.elapsed_ns);
    next->outside_ns = std::max(next->outside_ns, before->snapshot.outside_ns);
    Snapshot fallen{.process = next->process, .clock = next->clock, .taken_unix_ms = next->taken_unix_ms};
    fallen.metrics = carry_metrics_over(before->snapshot.metrics, next->metrics);
    if (!fallen.metrics.empty()) ended_.push_back(std::move(fallen));
  }
  if (next->process.ended != Ended::running) return finish(stem, std::move(*next));
  running_[stem] = {std::move(*next), now};
}

void LiveFolder::refresh() {
  std::set<std::string> stems;
  for (const std::string& name : list_dumps(path_)) {
    const std::string& stem = *stems.insert(stem_of(name)).first;
    if (finished_.contains(stem)) continue;
    try {
      read(name, stem);
      faults_.erase(stem);
    } catch (const Failure& failure) {
      if (std::error_code absent; !std::filesystem::exists(path_ + '/' + name, absent)) continue;
      if (faults_.insert_or_assign(stem, failure.what()).second) say(failure.what());
    }
  }
  // A listing can miss both a box that goes and the dump that comes in its place.
  std::vector<std::string> gone;
  for (const auto& [stem, process] : running_) {
    std::error_code absent;
    if (!stems.contains(stem) && !std::filesystem::exists(path_ + '/' + stem + ".json", absent)) gone.push_back(stem);
  }
  std::erase_if(finished_, [&](const std::string& stem) { return !stems.contains(stem); });
  std::erase_if(faults_, [&](const auto& fault) { return !stems.contains(fault.first); });
  for (const std::string& stem : gone) finish(stem, running_[stem].snapshot);
  if (ended_.size() > 1) ended_ = {add_up(std::move(ended_))};
}

Snapshot LiveFolder::sum() const {
  std::vector<Snapshot> parts = ended_;
  for (const auto& [stem, process] : running_) parts.push_back(process.snapshot);
  const std::int64_t now_ms = Moment::now().unix_ns / 1'000'000;
  Snapshot all = parts.empty() ? Snapshot{{path_, 0, now_ms}, "steady", now_ms} : add_up(std::move(parts));
  for (const auto& [stem, fault] : faults_) all.problems.push_back({"source_unreadable", 1, fault});
  return all;
}

ProcessList LiveFolder::processes() const {
  ProcessList all = ended_processes_;
  for (const auto& [stem, process] : running_) all.add(process.snapshot);
  return all;
}

}  // namespace observatory::cli
