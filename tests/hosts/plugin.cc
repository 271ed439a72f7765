// A plugin with hidden visibility, whose names and sites vanish when it is unloaded.
#include <observatory/observatory.h>

namespace {
const observatory::CallbackGauge loaded("plugin loaded", "", [] { return 1; });
}

/// Gives the counter as the plugin's own copy of the library sees it.
extern "C" [[gnu::visibility("default")]] std::uint64_t plugin_work() {
  OBS_PHASE("plugin phase");
  OBS_PHASE_COUNT("shared counter");
  const observatory::Snapshot now = observatory::snapshot();
  return now.find_metric("shared counter")->series[0].count;
}
