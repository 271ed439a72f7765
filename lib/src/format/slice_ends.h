#pragma once

#include <observatory/trace.h>

#include <cstdint>
#include <vector>

namespace observatory::detail {

/// Where each of a lane's calls must end to nest in a viewer, which adds `ts` and `dur` as doubles of microseconds and
/// drops a slice that sticks out by a rounding error. So a call that ends with its parent, or as the next one starts,
/// ends a nanosecond early, unless doubles hold all of the lane's times exactly.
std::vector<std::uint64_t> slice_ends_ns(const std::vector<TraceCall>& calls);

}  // namespace observatory::detail
