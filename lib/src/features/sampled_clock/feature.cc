// Clock::sampled: phases read no clock, and a thread charges passing time to the paths that it finds open.
#include <memory>

#include "features/sampled_clock/sampler.h"
#include "features/sampled_clock/sampler_thread.h"
#include "features/sampled_clock/wake_ups.h"
#include "recorder/feature.h"

namespace observatory::detail {
namespace {

class SamplesReader final : public FeatureReader {
 public:
  void complete(Collected& all) override {
    add_all_samples(all.paths);
    all.times.overhead_ns += static_cast<double>(sampler_cost_ns());
  }
};

// NOLINTNEXTLINE(cppcoreguidelines-virtual-class-destructor): it is final, and never destroyed.
class SampledClockFeature final : public Feature {
 public:
  void restart_in_child() const noexcept override { forget_sampler(); }

  void follow_settings(ThreadState& thread) const noexcept override {
    if (thread.has(sampled_clock)) start_sampler();
  }

  void notice_request(ThreadState& thread) const noexcept override { wake_ups.post(thread.serial); }
  void complete_thread(const ThreadState& thread, TotalsByPath& paths) const override { add_samples(thread, paths); }
  void retire(ThreadState& thread) const noexcept override { forget_samples_of(thread); }

  [[nodiscard]] std::unique_ptr<FeatureReader> make_reader(const SnapshotRequest& /*request*/) const override {
    return std::make_unique<SamplesReader>();
  }
};

}  // namespace

const Feature& sampled_clock_feature() noexcept {
  static constexpr SampledClockFeature feature{};
  return feature;
}

}  // namespace observatory::detail
