// Ways through a tree of phases whose use of the stack does not grow with its depth.
#pragma once

#include <observatory/snapshot.h>

#include <cstddef>
#include <vector>

namespace observatory::detail {

/// `top` and each list of children below it that is not empty, level by level.
template <class Phases>
std::vector<Phases*> sibling_lists(Phases& top) {
  std::vector<Phases*> lists{&top};
  for (std::size_t next = 0; next < lists.size(); ++next) {
    for (auto& phase : *lists[next]) {
      if (!phase.children.empty()) lists.push_back(&phase.children);
    }
  }
  return lists;
}

/// As the copy constructors, which recurse. Each list of the result has no spare room.
std::vector<PhaseStats> copy_of(const std::vector<PhaseStats>& phases);
SlowRun copy_of(const SlowRun& run);
Snapshot copy_of(const Snapshot& snapshot);

}  // namespace observatory::detail
