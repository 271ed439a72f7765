#pragma once

#include <observatory/snapshot.h>

#include <set>
#include <string>
#include <vector>

#include "input/source.h"

namespace observatory::cli {

struct Fleet {
  std::vector<Snapshot> snapshots{};  ///< The sum, or one for each instance, with the instance as its label.
  std::set<std::string> clocks{};     ///< All that are in use.
};

/// Rebuilds the phase tree of a span from what Prometheus has scraped. Prometheus does the sums. Its warnings are said,
/// and listed among the problems. Throws a Failure.
Fleet read_fleet(const Source& source, const ReadOptions& options);

}  // namespace observatory::cli
