#pragma once

#include <observatory/snapshot.h>

#include <cstdint>
#include <vector>

namespace observatory::detail {

/// Gives ids to a tree that this process did not record, each parent before its children. Gives the last id used.
inline std::uint32_t assign_phase_ids(std::vector<PhaseStats>& phases, std::uint32_t last_id = 0) noexcept {
  for (PhaseStats& phase : phases) {
    phase.id = ++last_id;
    last_id = assign_phase_ids(phase.children, last_id);
  }
  return last_id;
}

}  // namespace observatory::detail
