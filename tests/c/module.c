// A module for Python's ctypes, with thread-locals of its own.
#include <observatory/c.h>

static __thread char scratch[4096];

long sum_to(int last) {
  OBS_FUNCTION();
  long sum = 0;
  for (int i = 1; i <= last; ++i) sum += i;
  OBS_PHASE_COUNT("terms", last);
  return sum + scratch[last % 4096]++;
}

int save_report(const char* path) { return obs_write_report(path); }
