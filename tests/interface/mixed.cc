// Compiled twice into one program: as `quiet` with recording compiled out, and as `loud` with it in.
#include <observatory/c.h>
#include <observatory/coroutine.h>
#include <observatory/observatory.h>

#include <array>
#include <memory>
#include <optional>

namespace obs = observatory;

[[maybe_unused]] static bool has_callback() {
  const obs::Snapshot now = obs::snapshot();
  return now.find_metric("callback") != nullptr;
}

void quiet(obs::Context context, obs::Counter counter);
void loud(obs::Context context, obs::Counter counter);

#if OBSERVATORY_ENABLED
int main() {
  OBS_PHASE("main");
  const obs::Counter handed{"handed"};
  quiet(obs::current_context(), handed);
  loud(obs::current_context(), handed);
}

void loud(obs::Context context, obs::Counter counter) {
#else
void quiet(obs::Context context, obs::Counter counter) {
#endif
  counter.add(1);
  counter.add(0.5);
  counter.add(std::chrono::milliseconds(250));
  OBS_COUNT("count");
  obs::Gauge("gauge").add(1);
  obs::Histogram("histogram", "", {1}).observe(1);
  const obs::Family<obs::Counter> family("family", "", {"label"});
  family.with({"a"}).add();
  family.with(std::array{"a"}).add();
  family.with({"b"}).add();
  family.remove(std::array{"b"});
  const obs::CallbackGauge gauge("callback", "", [] { return 1; });
  { OBS_PHASE("macro"); }
  obs_end(obs_begin("from_c"));
  std::optional<obs::Phase>(std::in_place, context, "optional").reset();
  std::make_unique<obs::Capture>("capture")->set_detail("detail");
  {
    obs::Task task("task");
    const obs::Suspension suspension(task);
  }
  const obs::PhaseMark place = obs::mark();
  obs_begin("unwound");
  void (*const allocate)(std::size_t) = obs::record_allocation;
  allocate(8);
  obs::record_free(8);
  obs::unwind_to(place);
  OBS_COUNT("callbacks_seen", has_callback());
}
