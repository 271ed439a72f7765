#include "recorder/clock_cost.h"

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "platform/cpu_counter.h"
#include "recorder/process_state.h"

namespace observatory::detail {
namespace {

// On a shared processor a read can take a quarter longer at the moment that it is timed.
constexpr double sure_share = 0.75;

/// The sure share of the quickest of a few batches, less what it takes to time one.
template <class Read>
double cost_of(Read read) noexcept {
  static constinit std::atomic<double> measured_ns{0};
  constexpr int batches = 8;
  constexpr int reads_per_batch = 16;
  if (measured_ns != 0) return measured_ns;
  std::int64_t empty_ns = INT64_MAX;
  std::int64_t batch_ns = INT64_MAX;
  for (int batch = 0; batch < batches; ++batch) {
    const std::int64_t before_ns = monotonic_ns();
    const std::int64_t start_ns = monotonic_ns();
    for (int i = 0; i < reads_per_batch; ++i) asm volatile("" : : "r"(read()));
    batch_ns = std::min(batch_ns, monotonic_ns() - start_ns);
    empty_ns = std::min(empty_ns, start_ns - before_ns);
  }
  return measured_ns =
             sure_share * static_cast<double>(std::max<std::int64_t>(batch_ns - empty_ns, 0)) / reads_per_batch;
}

}  // namespace

double clock_read_cost_ns() noexcept {
  if (!compiled_in || clock_is_manual() || effective_clock() == Clock::sampled) return 0;
  if (effective_clock() == Clock::cpu)
    return cost_of([clock = own_cpu_clock()] { return read_cpu_ns(clock).value_or(0); });
  if (wall_clock_name() == "tsc") return cost_of([] { return read_counter(); });
  return cost_of([] { return monotonic_ns(); });
}

}  // namespace observatory::detail
