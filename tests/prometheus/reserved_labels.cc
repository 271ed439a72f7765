// Linked into the push example, to give it labels that the gateway keeps for itself.
#include <observatory/observatory.h>

namespace {

[[maybe_unused]] const bool recorded = [] {
  const observatory::Family<observatory::Gauge> queued("queued", "", {"job", "instance"});
  queued.with({"a", "x"}).set(1);
  queued.with({"b", "x"}).set(2);
  return true;
}();

}  // namespace
