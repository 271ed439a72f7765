#pragma once

#include <observatory/trace.h>

#include <span>
#include <vector>

#include "features/trace/recent_calls.h"
#include "recorder/call_list.h"

namespace observatory::detail {

/// The calls of these lists that overlap `span`, each once, nested, linked, and open if they pass its end. Their `path`
/// is an id in the process's tree. Where two lists have a detail for one call, the earlier list's counts.
std::vector<TraceLane> build_lanes(std::span<const CallList* const> sources, TimeSpan span);

}  // namespace observatory::detail
