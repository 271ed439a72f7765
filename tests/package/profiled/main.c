// Computes for long enough to be sampled some twenty times, and keeps 64 MiB.
#include <observatory/c.h>
#include <stdlib.h>
#include <time.h>

static void* volatile kept;

static void hot_function(void) {
  while (clock() < CLOCKS_PER_SEC / 5) {
  }
}

int main(void) {
  OBS_PHASE("work");
  hot_function();
  kept = malloc(64 << 20);
  return 0;
}
