#pragma once

#include <observatory/snapshot.h>

#include <string_view>

namespace observatory::detail {

/// As filtered(), but it leaves Snapshot::since_start as it is.
Snapshot keep_matching(Snapshot snapshot, std::string_view filter);

}  // namespace observatory::detail
