#pragma once

#include <observatory/snapshot.h>

#include <string_view>

namespace observatory::detail {

/// As filtered(), but it leaves out Snapshot::since_start and throws std::bad_alloc when memory runs out.
Snapshot keep_matching(const Snapshot& snapshot, std::string_view filter);

}  // namespace observatory::detail
