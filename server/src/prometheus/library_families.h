// The metric families that the library itself defines. No other metric may take their names.
#pragma once

#include <cstdint>
#include <string_view>

#include "prometheus/batches.h"

namespace observatory::server_detail {

enum class LibraryFamily : std::uint8_t {
  self_seconds,
  total_seconds,
  calls,
  wait_seconds,
  allocated_bytes,
  peak_bytes,
  counts,
  duration,
  open_calls,
  budget,
  over_budget_calls,
  stalled_threads,
  problems,
  build_info,
  scrapes,
  scrape_seconds,
};

/// `estimated` says so in the help text.
void start_family(Batches& out, LibraryFamily family, bool estimated = false);

bool is_library_name(std::string_view sample_name) noexcept;

}  // namespace observatory::server_detail
