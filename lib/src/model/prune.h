#pragma once

#include <observatory/snapshot.h>

#include <cstddef>
#include <vector>

namespace observatory::detail {

/// Makes a tree small enough to keep: drops its durations, keeps up to `most` of its longest rows, and sums each
/// one's other children into a row named (overflow). Totals stay exact. Gives the number of rows left.
std::size_t prune(std::vector<PhaseStats>& phases, std::size_t most);

}  // namespace observatory::detail
