// The history's replies to the page. web/types/dump.d.ts has their shapes.
#pragma once

#include <string>

#include "history/timeline.h"

namespace observatory::server_detail::history {

/// Self time and computing time by name in each step that ends after `since_ms`, and what the cap has cost.
std::string timeline_json(const Timeline& timeline, std::uint64_t since_ms);

/// The values with these ids, from the last sample at or before `since_ms` on. An id that is not known is left out.
std::string trends_json(const Timeline& timeline, const std::vector<std::uint64_t>& ids, std::uint64_t since_ms);

/// The durations of the calls of these paths that finished in each step that ends after `since_ms` and has any.
std::string durations_json(const Timeline& timeline, const std::vector<std::uint64_t>& ids, std::uint64_t since_ms);

}  // namespace observatory::server_detail::history
