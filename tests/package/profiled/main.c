// Computes for long enough to be sampled some twenty times.
#include <observatory/c.h>
#include <time.h>

static void hot_function(void) {
  while (clock() < CLOCKS_PER_SEC / 5) {
  }
}

int main(void) {
  OBS_PHASE("work");
  hot_function();
  return 0;
}
