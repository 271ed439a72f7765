#pragma once

#include <cstdint>

#include "model/saturation.h"

namespace observatory::detail {

/// Of a TraceCall or an Incident.
template <class Span>
std::uint64_t end_ns_of(const Span& span) noexcept {
  return saturating_sum(span.start_ns, span.duration_ns);
}

}  // namespace observatory::detail
