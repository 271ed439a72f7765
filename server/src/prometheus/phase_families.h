#pragma once

#include <observatory/snapshot.h>

#include <cstddef>

#include "prometheus/batches.h"

namespace observatory::server_detail {

/// The `observatory_phase_*` families, and the time for which their self time was split.
void add_phase_families(Batches& out, const Snapshot& snapshot, std::size_t max_paths);

}  // namespace observatory::server_detail
