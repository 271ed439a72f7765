// Ends with the deepest tree that the limits allow, and with a callback that must not be run at exit.
#include <observatory/observatory.h>

#include <cstdlib>
#include <string>

namespace {

void descend(int level) {
  const observatory::Capture run("level" + std::to_string(level), "input");
  OBS_PHASE_COUNT("levels", 1);
  observatory::record_allocation(1);
  if (level < 90) descend(level + 1);
}

}  // namespace

int main() {
  observatory::set_limits({.depth = 80});
  descend(1);
  const observatory::CallbackGauge gauge("unread", "", []() -> double { std::abort(); });
  std::exit(7);
}
