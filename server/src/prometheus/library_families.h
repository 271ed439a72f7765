// The metric families that the library itself defines. No other metric may take their names.
#pragma once

#include <cstdint>
#include <string_view>

#include "model/measures.h"
#include "prometheus/batches.h"

namespace observatory::server_detail {

/// Those that are not a row in the table of measures.
enum class LibraryFamily : std::uint8_t {
  counts,
  idle,
  duration,
  stalled_threads,
  cpu_profiled,
  problems,
  build_info,
  scrapes,
  scrape_seconds,
};

void start_family(Batches& out, LibraryFamily family);

/// `sampled` says that the snapshot is of the sampled clock.
void start_family(Batches& out, const detail::Measure& measure, bool sampled);

bool is_library_name(std::string_view sample_name) noexcept;

}  // namespace observatory::server_detail
