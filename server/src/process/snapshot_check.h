#pragma once

#include <observatory/snapshot.h>

#include <new>

namespace observatory::server_detail {

/// When memory runs out, the core returns an empty snapshot with no clock. That would be served as an idle program,
/// so this throws std::bad_alloc instead.
inline Snapshot throw_if_failed(Snapshot snapshot) {
  if (snapshot.clock.empty()) throw std::bad_alloc();
  return snapshot;
}

}  // namespace observatory::server_detail
