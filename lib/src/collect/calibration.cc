#include "collect/calibration.h"

#include <observatory/capture.h>
#include <observatory/family.h>
#include <observatory/task.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/locks.h"
#include "platform/signal_blocker.h"
#include "recorder/clock/wall_clock.h"
#include "features/metrics/families.h"
#include "recorder/observers.h"
#include "recorder/process_state.h"
#include "recorder/signal_handlers.h"
#include "recorder/suppress_recording.h"
#include "recorder/thread_clock.h"
#include "recorder/registry/metric_table.h"

namespace observatory::detail {
namespace {

constexpr std::size_t batches = 5;
constexpr int records_per_batch = 200;
constexpr float least_price_ns = 0.1F;

/// The first live series that `accepts` takes the metric of.
struct SampleSeries {
  template <class Accepts>
  explicit SampleSeries(Accepts accepts) {
    const std::lock_guard lock(locks->registry);
    for (std::size_t i = 0; i < series_slots.size() && key == 0; ++i) {
      if (!accepts(series_slots[i].metric->shape)) continue;
      key = series_slots[i].key;
      metric = series_slots[i].metric;
      labels = series_slots[i].labels;
    }
  }

  SeriesKey key = 0;
  MetricEntry* metric = nullptr;
  Labels labels;
};

Site site_of(const Name& name) noexcept {
  return {name.text.empty() ? "" : name.text.data(), static_cast<std::uint32_t>(name.text.size()), 0, name.id};
}

/// A thread's state with paths of its own: `name` at the top, and (overflow) > `name` > (overflow).
/// The calling thread records into it while it lives. It must enter no other path, which would be registered.
class Scratch {
 public:
  explicit Scratch(Name& name)
      : outer_(root_path, overflow_name, 1),
        inner_(outer_, name, 2),
        top_(root_path, name, 3),
        innermost_(inner_, overflow_name, 4),
        site_(site_of(name)) {
    state_->open();
    state_->is_scratch = true;
    pthread_getcpuclockid(pthread_self(), &state_->cpu_clock);
    start_clock(*state_, 0);
    for (const Path* path : {&top_, &outer_, &inner_, &innermost_}) {
      auto& siblings = state_->node_of(*path->parent).children;
      Node& node = state_->node_of(*path);
      siblings.reserve_one();
      if (siblings.find(path->name->id) == nullptr) siblings.insert(node);
    }
    obs_detail_this_thread = state_.get();
  }

  Site& site() noexcept { return site_; }
  Site& outer_site() noexcept { return outer_site_; }
  [[nodiscard]] std::string_view name() const noexcept { return name_of(site_); }

  /// Has the open Capture skip its log instead of reading it.
  void discard_log() noexcept {
    for (CallObserver* observer : state_->observers) observer->give_up();
  }

  /// What the open Capture takes to read one call from its log. The median round is past a run's first calls, which
  /// cost more since each is listed.
  float time_replay_ns() {
    constexpr int calls = 256;
    std::array<std::int64_t, 41> rounds_ns{};
    for (std::int64_t& ns : rounds_ns) {
      for (int i = 0; i < calls; ++i) leave(enter(site_));
      const SuppressRecording suppress;
      const std::int64_t start_ns = read_clock_ns(CLOCK_MONOTONIC).value_or(0);
      flush_log(*state_);
      ns = read_clock_ns(CLOCK_MONOTONIC).value_or(0) - start_ns;
    }
    std::ranges::sort(rounds_ns);
    return static_cast<float>(rounds_ns[rounds_ns.size() / 2]) / calls;
  }

  /// The median batch, which one interruption cannot move.
  template <class Record>
  Price time(Record record, int records = records_per_batch) {
    std::array<Price, batches> prices;
    for (Price& price : prices) {
      const std::uint64_t self_before_ns = inner_self_ns();
      const std::int64_t start_ns = read_clock_ns(CLOCK_MONOTONIC).value_or(0);
      for (int i = 0; i < records; ++i) record();
      price.total_ns =
          static_cast<float>(read_clock_ns(CLOCK_MONOTONIC).value_or(0) - start_ns) / static_cast<float>(records);
      price.inside_ns = static_cast<float>(inner_self_ns() - self_before_ns) / static_cast<float>(records);
      if (state_->has(sampled_clock)) price.inside_ns = price.total_ns / 2;
    }
    std::ranges::sort(prices, {}, &Price::total_ns);
    return prices[batches / 2];
  }

 private:
  std::uint64_t inner_self_ns() noexcept {
    const Stamp now = state_->last_stamp;
    return state_->nodes.find(inner_.id)->self.read().ns_until(now) +
           state_->nodes.find(top_.id)->self.read().ns_until(now);
  }

  const SignalBlocker no_handler_records_here_;
  const Path outer_;
  const Path inner_;
  const Path top_;
  const Path innermost_;
  Site site_;
  Site outer_site_ = site_of(overflow_name);
  std::unique_ptr<ThreadState> state_ = std::make_unique<ThreadState>();
  const SuppressRecording restores_the_real_state_;
};

Price operator-(Price whole, Price part) noexcept {
  const float total_ns = std::max(whole.total_ns - part.total_ns, least_price_ns);
  return {total_ns, std::clamp(whole.inside_ns - part.inside_ns, 0.0F, total_ns)};
}

Price time_plain_phase(Scratch& scratch, int records = records_per_batch) {
  // The inline code would do nothing while recording is off.
  if (!recording()) return scratch.time([&] { leave(enter(scratch.site())); }, records);
  return scratch.time([&] { const SitePhase phase(scratch.site()); }, records);
}

Price time_suspension(Scratch& scratch, Token task) {
  return scratch.time([&] {
    if (SuspendedTask* suspended = suspend(task)) resume(task, suspended);
  });
}

/// Of the kinds that add to the cost of a call. The scratch state's destructor drops what is left open.
Price time_call(RecordKind kind, Scratch& scratch) {
  const Price plain = time_plain_phase(scratch);
  switch (kind) {
    case RecordKind::run_time_name:
      return scratch.time([&] { leave(enter(scratch.name())); }) - plain;
    case RecordKind::context:
      enter(scratch.outer_site());
      return scratch.time([&] { leave(enter_under({}, scratch.name())); }) - plain;
    case RecordKind::capture:
      return scratch.time([&] { leave(enter_capture(nullptr, scratch.name(), {})); }) - plain;
    case RecordKind::captured_call:
      enter_capture(nullptr, overflow_text, {});
      scratch.discard_log();
      time_plain_phase(scratch);  // It takes the page faults of the new log.
      return time_plain_phase(scratch) - plain;
    case RecordKind::lone_suspension:
      return time_suspension(scratch, enter(scratch.site()));
    case RecordKind::suspension:
    case RecordKind::suspended_call: {
      const Token task = enter(scratch.outer_site());
      // A task alone might take the fast path, so its price is that of two phases less that of a third.
      enter(scratch.site());
      const Price two = time_suspension(scratch, task);
      enter(scratch.outer_site());
      const Price third = time_suspension(scratch, task) - two;
      return kind == RecordKind::suspension ? two - third : third;
    }
    default: {
      const auto change = [] { record_allocation(1), record_free(1); };
      const Price with_peak = scratch.time([&] {
        const Token phase = enter(scratch.site());
        change();
        leave(phase);
      });
      const float changes_ns = scratch.time(change).total_ns;
      return with_peak - plain - Price{changes_ns, changes_ns};
    }
  }
}

/// Of the kinds that happen inside a phase.
float time_event_ns(RecordKind kind, Name& name) {
  const SampleSeries series([&](const MetricShape& shape) {
    if (kind == RecordKind::series_look_up) return !shape.labels.empty();
    return kind == RecordKind::observation ? shape.type == MetricType::histogram
                                           : shape.type == MetricType::counter && shape.labels.empty();
  });
  std::vector<LabelValue> values(series.labels.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = series.labels[i].value;
  Site counter{.name = "", .size = 0, .line = 0, .id = series.key};

  Scratch scratch(name);
  const Token phase = enter(scratch.site());
  if (kind == RecordKind::memory_change) return scratch.time([] { record_allocation(1), record_free(1); }).total_ns / 2;
  if (kind == RecordKind::detail)
    return scratch.time([&] { set_detail(phase, "a detail of ordinary length"); }).total_ns;
  if (kind == RecordKind::replayed_call) {
    leave(phase);
    enter_capture(nullptr, overflow_text, {});
    return scratch.time_replay_ns();
  }
  if (series.key == 0) return 0;
  if (kind == RecordKind::observation) return scratch.time([&] { observe(series.key, 0); }).total_ns;
  if (kind == RecordKind::series_look_up) {
    const auto look_up = [&] {
      count_record(kind);
      look_up_series(*series.metric, values.data(), values.size());
    };
    return scratch.time(look_up).total_ns;
  }
  leave(phase);
  enter_capture(nullptr, overflow_text, {});
  return scratch.time([&] { obs_detail_add_to_phase(obs_detail_this_thread, &counter, 1); }).total_ns;
}

// By clock, and by kind with the plain phase last. Zero until measured.
constinit std::array<std::array<std::atomic<Price>, record_kind_count + 1>, 4> measured_prices{};

template <class Measure>
Price measured_once(std::size_t index, Measure measure) {
  if (!compiled_in || clock_is_manual()) return {};
  // Until the CPU's counter has taken over, it is steady_clock that is read.
  const Clock clock = effective_clock() == Clock::tsc && !counter_conversion() ? Clock::steady : effective_clock();
  std::atomic<Price>& price = measured_prices[static_cast<std::size_t>(clock)][index];
  if (price.load().total_ns == 0) price = measure() - Price{};
  return price;
}

}  // namespace

Price phase_price() {
  return measured_once(record_kind_count, [] {
    Scratch scratch(overflow_name);
    // The usual batches of so cheap a phase would be over before the sampler's thread has started. Until then that
    // thread may share this one's core, and double the price.
    return time_plain_phase(scratch, records_per_batch * (effective_clock() == Clock::sampled ? 100 : 1));
  });
}

Price price_of(RecordKind kind, Name& name) {
  return measured_once(static_cast<std::size_t>(kind), [&] {
    if (kind >= RecordKind::memory_change) {
      const float ns = time_event_ns(kind, name);
      return Price{ns, ns};
    }
    Scratch scratch(name);
    return time_call(kind, scratch);
  });
}

}  // namespace observatory::detail
