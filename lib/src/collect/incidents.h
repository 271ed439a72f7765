// The latest calls that passed their budgets, each with what all threads did meanwhile.
// Threads: any, with recording suppressed.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "record/call_list.h"

namespace observatory::detail {

struct KeptIncident {
  std::uint64_t ticket = 0;  ///< Rises with each overrun.
  Overrun overrun{};
  std::string detail{};
  std::int64_t since_ns = 0;
  std::uint64_t min_duration_ns = 0;
  CallList calls{};  ///< With the names of their threads.
};

/// Latest first.
using Incidents = std::vector<std::shared_ptr<const KeptIncident>>;

/// Copies the calls around each new overrun out of the trace's rings, and gives all that are kept.
Incidents gather_incidents();

}  // namespace observatory::detail
