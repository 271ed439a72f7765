// The same loops for both languages. Whoever includes this first defines LOOP(name) to start each function.
#pragma once

#include <observatory/c.h>

#define CLOBBER_MEMORY() __asm__ __volatile__("" : : : "memory")

LOOP(phases) {
  for (; rounds > 0; --rounds) {
    OBS_PHASE("looped");
    CLOBBER_MEMORY();
  }
}

LOOP(counts) {
  for (; rounds > 0; --rounds) {
    OBS_COUNT("looped");
    CLOBBER_MEMORY();
  }
}

LOOP(phase_counts) {
  for (; rounds > 0; --rounds) {
    OBS_PHASE_COUNT("looped");
    CLOBBER_MEMORY();
  }
}
