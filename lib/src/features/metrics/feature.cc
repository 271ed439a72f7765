// Counters, gauges and histograms. Each thread has cells of its own for the series that it adds to.
#include <observatory/family.h>

#include <memory>
#include <tuple>

#include "features/metrics/callbacks.h"
#include "features/metrics/metric_list.h"
#include "recorder/feature.h"
#include "recorder/per_process.h"
#include "recorder/thread_list.h"

namespace observatory::detail {
namespace {

// As `links_every_feature`, for this feature's other objects.
[[gnu::used]] constexpr std::tuple links_all_metrics{&declare, &declare_family};

constinit PerProcess<SeriesTotals> retired_series;  // Under the retired lock.
constinit PerProcess<ReportedSums> reported_sums;   // Under the collector lock.

class MetricsReader final : public FeatureReader {
 public:
  explicit MetricsReader(const SnapshotRequest& request) noexcept : request_(request) {}

  void ask_host() override {
    if (!request_.options.callbacks) return;
    const WhichCallbacks which = request_.is_baseline ? WhichCallbacks::counters : WhichCallbacks::all;
    const CallbackReader* given = request_.callback_reader;
    callbacks_ = read_callbacks(which, given != nullptr ? *given : CallbackReader(read_on_this_thread));
  }

  void complete(Collected& all) override {
    for (const ThreadRef& thread : split_threads([&] { series_ = retired_series.get(); })) series_.add_thread(*thread);
    series_.keep_sums_monotonic(reported_sums.get());
    for (const auto& path : all.paths) {
      for (const auto& [slot, amount] : path.second.counters) series_.add_to_counter(series_slots[slot].key, amount);
    }
  }

  void fill_sums(Snapshot& snapshot) override { snapshot.metrics = list_metrics(series_, callbacks_); }

 private:
  const SnapshotRequest& request_;
  CallbackValues callbacks_;
  SeriesTotals series_;
};

// NOLINTNEXTLINE(cppcoreguidelines-virtual-class-destructor): it is final, and never destroyed.
class MetricsFeature final : public Feature {
 public:
  void restart_in_child() const noexcept override { forget_callback_calls(); }
  void prepare_to_retire(ThreadState& thread) const override { retired_series.get().make_room_for(thread); }
  void retire(ThreadState& thread) const noexcept override {
    retired_series.get().add_thread(thread);
    retired_series.get().note_retired(thread);
  }

  [[nodiscard]] std::unique_ptr<FeatureReader> make_reader(const SnapshotRequest& request) const override {
    return request.options.metrics ? std::make_unique<MetricsReader>(request) : nullptr;
  }
};

}  // namespace

const Feature& metrics_feature() noexcept {
  static constexpr MetricsFeature feature{};
  return feature;
}

}  // namespace observatory::detail
