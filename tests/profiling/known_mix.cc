#include "known_mix.h"

#include <observatory/macros.h>

#include "cpu_time.h"

namespace mix {

using std::chrono::milliseconds;

const unsigned line_of_heavy = __LINE__ + 1;
[[gnu::noinline]] void heavy(milliseconds length) { compute_for(length); }

[[gnu::always_inline]] inline void inlined(milliseconds length) { compute_for(length); }

[[gnu::noinline]] void light(milliseconds length) { inlined(length); }

void run(milliseconds part) {
  OBS_PHASE("mix");
  heavy(3 * part);
  light(part);
}

[[gnu::always_inline]] inline void opener(milliseconds length) {
  OBS_PHASE("inner");
  heavy(length);
}

template <class... Types>
struct Table {
  [[gnu::noinline]] static void store(milliseconds length, Table* /*other*/) { compute_for(length); }
};

void run_long_name(milliseconds length) {
  using Row = Table<milliseconds, milliseconds, milliseconds, milliseconds>;
  OBS_PHASE("long");
  Table<Row, Row, Row>::store(length, nullptr);
}

void run_inlined_opener(milliseconds length) { opener(length); }

[[gnu::noinline]] void descend_again(int depth, milliseconds length) {
  descend(depth, length);
  asm volatile("");
}

[[gnu::noinline]] void descend(int depth, milliseconds length) {
  depth == 0 ? heavy(length) : descend_again(depth - 1, length);
  asm volatile("");
}

}  // namespace mix
