#pragma once

#include <observatory/snapshot.h>

#include <cstdint>
#include <utility>
#include <vector>

#include "model/tree_walk.h"
#include "recorder/registry/paths.h"

namespace observatory::detail {

/// Moves each value of a map by path id to that phase's `field`, and the root's to `outside`.
template <class Map, class Field>
void attach_by_path(Snapshot& snapshot, Map& values, Field PhaseStats::*field, Field& outside) {
  const auto attach = [&](std::uint32_t path, Field& place) {
    if (const auto found = values.find(path); found != values.end()) place = std::move(found->second);
  };
  attach(root_path.id, outside);
  for (std::vector<PhaseStats>* siblings : sibling_lists(snapshot.phases)) {
    for (PhaseStats& phase : *siblings) attach(phase.id, phase.*field);
  }
}

}  // namespace observatory::detail
