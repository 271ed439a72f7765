#pragma once

#include <observatory/snapshot.h>

namespace observatory::detail {

/// Lists the problem `sum_saturated` if a field of this snapshot has an excess, and takes it off the list if none has.
/// Whatever makes a snapshot from sums ends with this.
OBS_DETAIL_API void update_saturation_problem(Snapshot& snapshot);

}  // namespace observatory::detail
