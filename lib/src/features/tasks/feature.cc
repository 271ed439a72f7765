// Phases that pause, and may go on on another thread.
#include <observatory/task.h>

#include <cstdint>
#include <memory>

#include "features/tasks/task_cells.h"
#include "features/tasks/waits.h"
#include "recorder/thread_list.h"
#include "recorder/thread_reading.h"
#include "recorder/transitions.h"

namespace observatory::detail {
namespace {

// As `links_every_feature`, for this feature's other objects.
[[gnu::used]] constexpr auto* links_all_tasks = &enter_task;

class TasksReader final : public FeatureReader {
 public:
  void complete(Collected& all) override { add_waits(all.paths); }
};

// NOLINTNEXTLINE(cppcoreguidelines-virtual-class-destructor): it is final, and never destroyed.
class TasksFeature final : public Feature {
 public:
  /// The calls that the forking thread has open count as suspended in the child if they were in the parent.
  void restart_in_child() const noexcept override {
    all_threads.for_each([](const ThreadState& thread) {
      for (const Frame* frame = thread.top.get(); frame != thread.bottom; --frame) {
        if (frame->has(was_suspended)) frame->node.get()->parts.find<TaskCells>()->first_suspensions.add(1);
      }
    });
  }

  void end_marked_call(ThreadState& thread, std::uint64_t duration_ns) const noexcept override {
    const Frame& frame = *thread.top.get();
    if (!frame.has(was_suspended)) return;
    TaskCells& cells = *frame.node.get()->parts.find<TaskCells>();
    cells.ends.publish(cells.ends.get() + 1);
    if (is_timed(thread)) cells.durations_ns.add(duration_ns);
  }

  void read_thread(const ThreadReading& reading, TotalsByPath& paths) const override {
    for (const NodeReading& one : reading.nodes) {
      const TaskCells* cells = one.node->parts.find<TaskCells>();
      if (cells == nullptr) continue;
      paths[one.node->path_id][measure::duration_sum_ns] += cells->durations_ns.read().value_or(WideSum::Reading{}).sum;
    }
  }

  void prepare_to_retire(ThreadState& thread) const override { make_room_for_waits(thread); }
  void retire(ThreadState& thread) const noexcept override { retire_waits(thread); }

  [[nodiscard]] std::unique_ptr<FeatureReader> make_reader(const SnapshotRequest& /*request*/) const override {
    return std::make_unique<TasksReader>();
  }
};

}  // namespace

const Feature& tasks_feature() noexcept {
  static constexpr TasksFeature feature{};
  return feature;
}

}  // namespace observatory::detail
