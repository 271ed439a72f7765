// The latest and the worst calls that passed their budgets, each with what all threads did meanwhile.
// Threads: any, with recording suppressed.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "features/trace/trace_store.h"
#include "recorder/call_list.h"
#include "recorder/feature.h"
#include "recorder/stacks/span_samples.h"

namespace observatory::detail {

/// What all threads did around one overrun.
struct IncidentCalls {
  std::int64_t since_ns = 0;
  std::uint64_t min_duration_ns = 0;
  CallList calls{};  ///< With the names of their threads.
};

/// An overrun, which also stands for the lesser ones that overlap it.
struct KeptIncident {
  Overrun worst{};
  std::string detail{};
  CallSplit split{};
  std::uint64_t overruns = 1;
  std::shared_ptr<const IncidentCalls> around{};
  std::shared_ptr<SpanSamples> samples{};
};

struct Incidents {
  std::vector<KeptIncident> kept;  ///< Latest first.
  std::uint64_t dropped_overruns = 0;
};

/// Copies the calls around each new overrun out of the trace's rings, and gives all that are kept.
Incidents gather_incidents();

}  // namespace observatory::detail
