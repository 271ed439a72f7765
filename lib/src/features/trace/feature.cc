// Every thread's recent calls, in order, and the incidents.
#include <cstdint>
#include <memory>

#include "features/trace/incident_thread.h"
#include "features/trace/trace_reader.h"
#include "features/trace/trace_store.h"
#include "features/trace/tracing.h"
#include "recorder/feature.h"
#include "recorder/registry/limits.h"

namespace observatory::detail {
namespace {

class TraceReader final : public FeatureReader {
 public:
  explicit TraceReader(const SnapshotOptions& options) noexcept : options_(options) {}

  void fill_lists(Snapshot& snapshot, const Collected& all) override {
    snapshot.trace = read_trace(options_, all.kept_calls);
  }

 private:
  const SnapshotOptions& options_;
};

// NOLINTNEXTLINE(cppcoreguidelines-virtual-class-destructor): it is final, and never destroyed.
class TraceFeature final : public Feature {
 public:
  void apply_setting(Setting changed) const override {
    if (changed == Setting::trace_bytes && compiled_in && !resize_trace(limits.trace_bytes)) {
      limits.trace_bytes = 0;
      record_problem(ProblemKind::out_of_memory);
    }
    watch_for_incidents();
  }

  void restart_in_child() const noexcept override {
    restart_trace();
    forget_incident_thread();
  }

  void follow_settings(ThreadState& /*thread*/) const noexcept override { watch_for_incidents(); }
  void end_long_turn(ThreadState& thread, Stamp now) const noexcept override { trace_turn(thread, now); }

  void end_overrun(ThreadState& thread, Stamp now, std::uint64_t budget_ns) const noexcept override {
    trace_overrun(thread, now, budget_ns);
  }

  void exit_thread(ThreadState& thread) const noexcept override { trace_thread_exit(thread); }

  [[nodiscard]] std::unique_ptr<FeatureReader> make_reader(const SnapshotRequest& request) const override {
    return request.options.trace ? std::make_unique<TraceReader>(request.options) : nullptr;
  }
};

}  // namespace

const Feature& trace_feature() noexcept {
  static constexpr TraceFeature feature{};
  return feature;
}

}  // namespace observatory::detail
