#include <observatory/c.h>

int main(void) {
  for (int i = 0; i < 1000; ++i) {
    OBS_PHASE("step");
    OBS_PHASE_COUNT("items", 2);
  }
  return 0;
}
