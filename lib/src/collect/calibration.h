// What each kind of record costs on the clock in use. Each is measured once for each clock, when it is first needed,
// by running the real code on a state that no snapshot shows. Threads: any, with recording suppressed.
#pragma once

#include "recorder/registry/names.h"
#include "recorder/registry/record_kinds.h"

namespace observatory::detail {

/// Zero under a manual clock.
struct alignas(8) Price {
  float total_ns = 0;
  float inside_ns = 0;  ///< The part that falls into the phase's own self time. The rest is its caller's.
};

/// Of one call of a plain phase.
Price phase_price();

/// Beyond that. `name` is one that such records were made with, since looking it up is part of some of them.
Price price_of(RecordKind kind, Name& name);

}  // namespace observatory::detail
