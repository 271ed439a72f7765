#include "cpu_time.h"

namespace {

[[gnu::noinline]] void HOT_FUNCTION(int milliseconds) { compute_for(std::chrono::milliseconds(milliseconds)); }

}  // namespace

extern "C" [[gnu::visibility("default")]] int plugin_work(int milliseconds) {
  HOT_FUNCTION(milliseconds);
  return milliseconds;
}
