#include "prometheus/scrape_cost.h"

#include <atomic>
#include <cstdint>

#include "platform/process_facts.h"
#include "prometheus/library_families.h"

namespace observatory::server_detail {
namespace {

struct ScrapeTotals {
  std::atomic<int> process{0};
  std::atomic<std::uint64_t> scrapes{0};
  std::atomic<std::int64_t> ns{0};
};

/// A child of fork() starts again from zero.
ScrapeTotals& scrape_totals() noexcept {
  static constinit ScrapeTotals totals;
  const int self = process_id();
  const int before = totals.process.exchange(self);
  if (before != self && before != 0) {
    totals.scrapes = 0;
    totals.ns = 0;
  }
  return totals;
}

}  // namespace

ScrapeTimer::~ScrapeTimer() {
  ScrapeTotals& totals = scrape_totals();
  totals.ns += std::chrono::nanoseconds(std::chrono::steady_clock::now() - start_).count();
  ++totals.scrapes;
}

void add_scrape_cost_families(Batches& out) {
  const ScrapeTotals& totals = scrape_totals();
  start_family(out, LibraryFamily::scrapes);
  out.add({}, static_cast<double>(totals.scrapes));
  start_family(out, LibraryFamily::scrape_seconds);
  out.add({}, static_cast<double>(totals.ns) / 1e9);
}

}  // namespace observatory::server_detail
