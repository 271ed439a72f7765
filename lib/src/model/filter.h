#pragma once

#include <observatory/snapshot.h>

#include <string_view>

namespace observatory::detail {

/// Whether `name` contains `filter`, or matches it if it has a `*`.
bool name_matches(std::string_view name, std::string_view filter) noexcept;

/// As filtered(), but it leaves Snapshot::since_start as it is.
Snapshot keep_matching(Snapshot snapshot, std::string_view filter);

}  // namespace observatory::detail
