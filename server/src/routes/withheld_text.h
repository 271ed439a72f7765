#pragma once

#include <observatory/snapshot.h>

namespace observatory::server_detail {

/// Leaves only names and numbers, and adds a problem that says so and how to get the rest. `is_merged` says that it
/// may hold other processes' rows. Throws std::bad_alloc.
void withhold_text(Snapshot& snapshot, bool is_merged);

}  // namespace observatory::server_detail
