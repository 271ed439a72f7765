// A module with the static library inside it. NAME is its name, and WORK that of its function.
#include <observatory/family.h>

#include <array>

#ifndef NAME
#define NAME "module"
#define WORK work
#endif

thread_local std::array<char, 4096> scratch;

// The dynamic linker merges the statics of this function, even between modules that share nothing else.
[[gnu::always_inline]] inline void shared_header_code() {
  OBS_PHASE("inline");
  OBS_COUNT("inline");
}

extern "C" void WORK(int amount) {
  const observatory::Phase phase(NAME);
#ifdef WITH_LABELS
  observatory::Family<observatory::Counter>(NAME, "", {"label"}).with({"value"}).add(amount);
#else
  OBS_COUNT(NAME, amount);
#endif
  ++scratch[0];
  shared_header_code();
}
