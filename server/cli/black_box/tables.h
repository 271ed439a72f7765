// Gives the sums of a black box their names. Everything here throws a BadBox. Threads: one.
#pragma once

#include <observatory/snapshot.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "black_box/cells.h"
#include "black_box/image.h"

namespace observatory::cli {

struct BoxPath {
  std::uint64_t parent = 0;
  std::string name{};
  std::uint64_t budget_ns = 0;
  std::uint64_t sampled_ns = 0;
  bool is_idle = false;
  std::size_t depth = 0;
};

/// By id. The root's is zero, and a parent's is below its children's.
using BoxPaths = std::map<std::uint64_t, BoxPath>;

BoxPaths read_paths(const BoxNotes& notes);
const BoxPath& path_in(const BoxPaths& paths, std::uint64_t id);

/// Fills in the phases, the time outside them and the metrics.
void fill_sums(BoxImage& image, const BoxNotes& notes, const BoxPaths& paths, BoxSums sums, Snapshot& snapshot);

}  // namespace observatory::cli
