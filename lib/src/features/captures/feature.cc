// Phases that also keep the tree of their own run, and the slowest such runs.
#include <observatory/capture.h>

#include <memory>

#include "features/captures/slowest.h"

namespace observatory::detail {
namespace {

// As `links_every_feature`, for this feature's other objects.
[[gnu::used]] constexpr auto* links_all_captures = &finish_capture;

class CapturesReader final : public FeatureReader {
 public:
  explicit CapturesReader(const SnapshotOptions& options) noexcept : options_(options) {}

  void complete(Collected& all) override {
    if (options_.trace) all.kept_calls = calls_of_kept_runs();
  }

  void fill_lists(Snapshot& snapshot, const Collected& /*all*/) override {
    if (options_.slowest) snapshot.slowest = list_slowest(options_.functions);
  }

 private:
  const SnapshotOptions& options_;
};

// NOLINTNEXTLINE(cppcoreguidelines-virtual-class-destructor): it is final, and never destroyed.
class CapturesFeature final : public Feature {
 public:
  void restart_in_child() const noexcept override { clear_slowest_thresholds(); }
  void reset() const noexcept override { forget_slowest(); }

  [[nodiscard]] std::unique_ptr<FeatureReader> make_reader(const SnapshotRequest& request) const override {
    return std::make_unique<CapturesReader>(request.options);
  }
};

}  // namespace

const Feature& captures_feature() noexcept {
  static constexpr CapturesFeature feature{};
  return feature;
}

}  // namespace observatory::detail
