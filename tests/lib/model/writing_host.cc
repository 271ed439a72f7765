// Records, and prints its dump. It reads none.
#include <observatory/observatory.h>
#include <observatory/testing.h>

#include <cstdio>

int main() {
  observatory::testing::ManualClock clock;
  {
    OBS_PHASE("work");
    clock.advance(std::chrono::nanoseconds(21));
  }
  observatory::Zone zone;
  std::fputs(observatory::report(observatory::snapshot(), zone, observatory::Format::json).data(), stdout);
}
