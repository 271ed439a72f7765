#include "manual_clock.h"

#include <observatory/c.h>
#include <observatory/phase.h>
#include <observatory/testing.h>

namespace {

// Never destroyed, so that it also holds the report at exit.
auto* const manual_clock = new observatory::testing::ManualClock;

}  // namespace

void pass(int nanoseconds) { manual_clock->advance(std::chrono::nanoseconds(nanoseconds)); }

void through_cpp(void (*inner)()) {
  OBS_FUNCTION();
  OBS_COUNT("tokens", 100);
  pass(1);
  inner();
}
