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

void Timeline::add(const Snapshot& snapshot) noexcept {
  try {
    extend(snapshot);
    too_large_ = bytes() > max_bytes_;
  } catch (const std::bad_alloc&) {
    too_large_ = true;  // Slots and steps may no longer agree, which would falsify every earlier value.
  }
  if (!too_large_) return;
  steps_.clear();
  sampled_ = false;
  index_.emplace(&memory_);
}

void Timeline::extend(const Snapshot& snapshot) {
  head_.process = snapshot.process;
  head_.clock = snapshot.clock;
  head_.phase_cost_ns = snapshot.phase_cost_ns;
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
  index_->metrics.forget_before(first_ms());
  while (bytes() > max_bytes_ && !steps_.empty()) {
    if (!join_old_steps()) drop_oldest_step();
  }
}

Step Timeline::sample(const Snapshot& snapshot) {
  Step step{.from_ns = last_ns_,
            .to_ns = std::max(last_ns_, static_cast<std::uint64_t>(snapshot.elapsed_ns)),
            .is_split = cpu_profiled_ns_ != snapshot.cpu_profiled_ns,
            .changes = std::pmr::vector<Changes>(track_count, &memory_)};
  last_ns_ = step.to_ns;
  cpu_profiled_ns_ = snapshot.cpu_profiled_ns;
  for (Cells* cells : index_->tracks) cells->begin();
  index_->phases.sample(snapshot);
  index_->metrics.sample(snapshot.metrics, last_ms());
  index_->functions.sample(snapshot);
  for (std::size_t track = 0; track < track_count; ++track)
    step.changes[track] = index_->tracks[track]->commit(&memory_);
  return step;
}

void Timeline::join(Step& earlier, const Step& later) const {
  for (std::size_t track = 0; track < track_count; ++track) {
    earlier.changes[track] = index_->tracks[track]->join(earlier.changes[track], later.changes[track]);
  }
  earlier.is_split = earlier.is_split || later.is_split;
  earlier.to_ns = later.to_ns;
}

// Joins the oldest of the finest pairs of steps.
bool Timeline::join_old_steps() {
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

void Timeline::drop_oldest_step() {
  shortened_until_ms_ = to_ms(steps_.front().to_ns) + kept_ms;
  steps_.pop_front();
  index_->metrics.forget_before(first_ms());
}

Values Timeline::latest(Track track) const {
  const std::span<const std::uint64_t> values = index_->tracks[track]->latest();
  return {values.begin(), values.end()};
}

Snapshot Timeline::at(std::uint64_t ms, bool after) const {
  Values paths = latest(path_track);
  Values series = latest(metric_track);
  Values functions = latest(function_track);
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
  index_->phases.load(paths, then);
  then.metrics = index_->metrics.metrics(series);
  index_->functions.load(functions, then);
  if (then.heap_profiled_ns != 0) then.heap_missed_ns = std::max(then.elapsed_ns - then.heap_profiled_ns, 0.0);
  return then;
}

}  // namespace observatory::server_detail::history
