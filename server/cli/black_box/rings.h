// The trace of a black box. Everything here throws a BadBox. Threads: one.
#pragma once

#include <observatory/trace.h>

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "black_box/cells.h"
#include "black_box/image.h"
#include "black_box/tables.h"

namespace observatory::cli {

/// Times are the process's wall time.
struct RingCall {
  std::uint64_t thread = 0;
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;
  std::uint32_t path = 0;
  std::uint32_t id = 0;
  std::string detail{};
  bool is_open = false;
};

struct RingContents {
  std::vector<RingCall> calls{};
  std::map<std::uint64_t, std::string> thread_names{};  ///< Of those that have exited.
  /// For each ring, its shortest call and the time up to which it has lost some. Empty if there is no trace.
  std::vector<std::pair<std::uint64_t, std::int64_t>> losses{};
};

/// After the threads' stacks, since a call is in its ring before it leaves the stack.
RingContents read_rings(BoxImage& image, const BoxNotes& notes);

/// With the threads' open calls. It covers the process's wall time from `start_ns` to `end_ns`.
Trace build_trace(RingContents rings, const std::vector<BoxThread>& threads, const BoxPaths& paths,
                  std::int64_t start_ns, std::int64_t end_ns);

}  // namespace observatory::cli
