#pragma once

#include <observatory/snapshot.h>

#include <new>

namespace observatory::server_detail {

/// Where memory runs out, the core gives a snapshot with nothing in it, not even a clock. Served, that would read
/// as a program that did nothing, so this throws std::bad_alloc for it.
inline Snapshot whole(Snapshot snapshot) {
  if (snapshot.clock.empty()) throw std::bad_alloc();
  return snapshot;
}

}  // namespace observatory::server_detail
