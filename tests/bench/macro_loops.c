#define LOOP(name) __attribute__((aligned(64))) void name##_in_c(long rounds)
#include "macro_loops.h"
