#pragma once

#include <chrono>

#include "prometheus/batches.h"

namespace observatory::server_detail {

/// Adds its lifetime to the process's cost of exporting. Threads: any number at once.
class ScrapeTimer {
 public:
  ScrapeTimer() noexcept = default;
  ScrapeTimer(const ScrapeTimer&) = delete;
  ScrapeTimer& operator=(const ScrapeTimer&) = delete;
  ~ScrapeTimer();

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

void add_scrape_cost_families(Batches& out);

}  // namespace observatory::server_detail
