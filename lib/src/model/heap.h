// The sampled heap of a phase, or of the time outside every phase.
#pragma once

#include <observatory/snapshot.h>

#include <algorithm>
#include <optional>

#include "model/functions.h"

namespace observatory::detail {

inline void add_heap(std::optional<HeapStats>& sum, const std::optional<HeapStats>& more) {
  if (!more) return;
  if (!sum) sum.emplace();
  sum->allocated_bytes += more->allocated_bytes;
  sum->live_bytes += more->live_bytes;
  sum->growth_bytes += more->growth_bytes;
  add_functions(sum->functions, more->functions);
}

/// Live bytes stay the later ones. It is left out if nothing is live and nothing has changed.
inline void subtract_heap(std::optional<HeapStats>& later, const std::optional<HeapStats>& earlier) {
  if (!later || !earlier) return;
  later->allocated_bytes -= std::min(later->allocated_bytes, earlier->allocated_bytes);
  later->growth_bytes -= earlier->growth_bytes;
  subtract_functions(later->functions, earlier->functions);
  if (later->allocated_bytes == 0 && later->live_bytes == 0 && later->growth_bytes == 0) later.reset();
}

/// For the trees of a span that began with nothing live.
inline void set_growth_to_live(Functions& functions) noexcept {
  for (FunctionStats& function : functions) {
    function.growth_bytes = static_cast<std::int64_t>(function.live_bytes);
    set_growth_to_live(function.children);
  }
}

}  // namespace observatory::detail
