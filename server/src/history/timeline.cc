#include "history/timeline.h"

#include <algorithm>
#include <new>
#include <utility>

namespace observatory::server_detail::history {
namespace {

constexpr std::uint64_t kept_ms = 600'000;
constexpr std::size_t max_samples_in_step = 30;
/// The newest steps are never joined, so that the page's shortest window stays what it says.
constexpr std::size_t fine_steps = 12;

}  // namespace

Timeline::Timeline(std::size_t max_bytes) : max_bytes_(max_bytes) { restart(); }

void Timeline::clear() noexcept {
  steps_.clear();
  sampled_ = false;
  phases_.reset();
  metrics_.reset();
  functions_.reset();
}

void Timeline::restart() {
  clear();
  phases_.emplace(&index_memory_);
  metrics_.emplace(&index_memory_);
  if (!too_many_functions_) functions_.emplace(&function_memory_);
}

void Timeline::add(const Snapshot& snapshot, bool with_metrics) {
  if (too_many_paths_) return;
  try {
    extend(snapshot, with_metrics);
  } catch (const std::bad_alloc&) {
    // Slots and steps may no longer agree, which would falsify every earlier value. The next sample starts afresh.
    clear();
  }
}

void Timeline::extend(const Snapshot& snapshot, bool with_metrics) {
  std::size_t series = 0;
  for (const Metric& metric : snapshot.metrics) series += metric.series.size();
  head_.process = snapshot.process;
  head_.clock = snapshot.clock;
  head_.phase_cost_ns = snapshot.phase_cost_ns;
  if (!phases_ || (!metrics_ && with_metrics && series * 2 < refused_series_)) restart();
  Step step = sample(snapshot);
  origin_unix_ms_ = snapshot.taken_unix_ms - static_cast<std::int64_t>(last_ms());
  if (to_ms(step.to_ns) == to_ms(step.from_ns)) {
    // A manual clock stands still: what was counted meanwhile belongs to the step that ends now.
    if (!steps_.empty()) join(steps_.back(), step);
  } else if (sampled_) {
    steps_.push_back(std::move(step));
  }
  sampled_ = true;
  while (!steps_.empty() && to_ms(steps_.front().to_ns) + kept_ms <= last_ms()) steps_.pop_front();
  fit_index(series);
  while (bytes() > max_bytes_ && !steps_.empty()) {
    if (!coarsen()) shorten();
  }
}

Step Timeline::sample(const Snapshot& snapshot) {
  const std::uint64_t from_ns = std::exchange(last_ns_, std::max(last_ns_, snapshot.elapsed_ns));
  phases_->paths.begin();
  phases_->names.begin();
  phases_->off_cpu.begin();
  phases_->sample(snapshot);
  if (metrics_) {
    metrics_->cells.begin();
    metrics_->sample(snapshot.metrics, last_ms());
  }
  if (functions_) {
    functions_->cells.begin();
    functions_->sample(snapshot);
  }
  return {.from_ns = from_ns,
          .to_ns = last_ns_,
          .is_split = std::exchange(cpu_profiled_ns_, snapshot.cpu_profiled_ns) != snapshot.cpu_profiled_ns,
          .changes = {phases_->paths.commit(&step_memory_), phases_->names.commit(&step_memory_),
                      phases_->off_cpu.commit(&step_memory_),
                      metrics_ ? metrics_->cells.commit(&step_memory_) : Changes(&step_memory_),
                      functions_ ? functions_->cells.commit(&step_memory_) : Changes(&step_memory_)}};
}

void Timeline::join(Step& earlier, const Step& later) const {
  const auto joined = [&](Track track) {
    const Cells* cells = cells_of(track);
    return cells != nullptr ? cells->join(earlier.changes[track], later.changes[track])
                            : Changes(steps_.get_allocator());
  };
  // All are made before any is replaced, so a failure leaves the step as it was.
  earlier.changes = {joined(path_track), joined(name_track), joined(off_cpu_track), joined(metric_track),
                     joined(function_track)};
  earlier.is_split = earlier.is_split || later.is_split;
  earlier.to_ns = later.to_ns;
}

// Names, labels and latest values may take three quarters of the cap.
void Timeline::fit_index(std::size_t series) {
  const auto too_large = [this] { return index_bytes() > max_bytes_ / 4 * 3; };
  if (metrics_) metrics_->forget_before(first_ms());
  while (too_large() && metrics_ && metrics_->has_removed() && !steps_.empty()) shorten();
  if (too_large() && function_memory_.bytes() > index_memory_.bytes()) drop_functions();
  if (too_large() && metrics_) {
    metrics_.reset();
    refused_series_ = series;
    drop_changes(metric_track);
  }
  if (too_large()) drop_functions();
  if (too_large()) {
    clear();
    too_many_paths_ = true;
  }
}

void Timeline::drop_changes(Track track) {
  for (Step& step : steps_) step.changes[track] = Changes(&step_memory_);
}

void Timeline::drop_functions() {
  functions_.reset();
  too_many_functions_ = true;
  drop_changes(function_track);
}

// Joins the oldest of the finest pairs of steps.
bool Timeline::coarsen() {
  if (steps_.size() < fine_steps + 2) return false;
  const auto samples = [](auto step) { return step->samples + std::next(step)->samples; };
  auto best = steps_.begin();
  const auto end = std::prev(steps_.end(), fine_steps + 1);
  for (auto step = best; step != end; ++step) {
    if (samples(step) < samples(best)) best = step;
  }
  if (samples(best) > max_samples_in_step) return false;
  join(*best, *std::next(best));
  best->samples = samples(best);
  steps_.erase(std::next(best));
  return true;
}

void Timeline::shorten() {
  shortened_until_ms_ = to_ms(steps_.front().to_ns) + kept_ms;
  steps_.pop_front();
  if (metrics_) metrics_->forget_before(first_ms());
}

const Cells* Timeline::cells_of(Track track) const {
  if (track == metric_track) return metrics_ ? &metrics_->cells : nullptr;
  if (track == function_track) return functions_ ? &functions_->cells : nullptr;
  if (!phases_) return nullptr;
  if (track == off_cpu_track) return &phases_->off_cpu;
  return track == path_track ? &phases_->paths : &phases_->names;
}

std::span<const std::uint64_t> Timeline::latest(Track track) const {
  const Cells* cells = cells_of(track);
  return cells != nullptr ? cells->latest() : std::span<const std::uint64_t>();
}

Snapshot Timeline::at(std::uint64_t ms, bool after) const {
  Values paths(latest(path_track).begin(), latest(path_track).end());
  Values series(latest(metric_track).begin(), latest(metric_track).end());
  Values functions(latest(function_track).begin(), latest(function_track).end());
  Snapshot then = head_;
  then.elapsed_ns = last_ns_;
  const auto undone = [&](const Step& step) { return after ? to_ms(step.from_ns) >= ms : to_ms(step.to_ns) > ms; };
  for (auto step = steps_.rbegin(); step != steps_.rend() && undone(*step); ++step) {
    for_each_change(step->changes[path_track], [&](Slot slot, std::uint64_t amount) { paths[slot] -= amount; });
    for_each_change(step->changes[metric_track], [&](Slot slot, std::uint64_t amount) { series[slot] -= amount; });
    for_each_change(step->changes[function_track], [&](Slot slot, std::uint64_t amount) { functions[slot] -= amount; });
    then.elapsed_ns = step->from_ns;
  }
  then.taken_unix_ms = origin_unix_ms_ + static_cast<std::int64_t>(to_ms(then.elapsed_ns));
  if (phases_) phases_->load(paths, then);
  if (metrics_) then.metrics = metrics_->metrics(series);
  if (functions_) {
    functions_->load(functions, then);
  } else {
    then.functions_profiled_ns = 0;
  }
  return then;
}

}  // namespace observatory::server_detail::history
