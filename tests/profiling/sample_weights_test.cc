#include "features/functions/sample_weights.h"

#include <gtest/gtest.h>

#include <cstdint>
#include <utility>

namespace observatory::detail {
namespace {

/// Ten seconds of which a quarter is in the kernel, under an event of 1 ms and ticks of 4 ms. Gives the kernel's time.
SampleWeights::Weights weigh_kernel_time(int ms_between_kernel_ticks) {
  constexpr std::int64_t ms = 1'000'000;
  SampleWeights weights(ms, 4 * ms, 0);
  SampleWeights::Weights sum;
  TickedTime ticked{};
  for (std::int64_t now = 1; now <= 10'000; ++now) {
    if (now % 4 != 0) {
      sum.unplaced_ns += weights.at_event(now * ms).unplaced_ns;
      continue;
    }
    (now % ms_between_kernel_ticks == 0 ? ticked.kernel_ns : ticked.user_ns) += 4 * ms;
    if (!weights.is_kernel_tick(ticked)) continue;
    const auto [here_ns, unplaced_ns] = weights.at_kernel_tick(now * ms);
    sum = {sum.here_ns + here_ns, sum.unplaced_ns + unplaced_ns};
  }
  return sum;
}

TEST(Functions, GetOfTheKernelsTimeOnlyWhatTheTicksHaveMet) {
  for (const auto& [ms_between_kernel_ticks, placed_ns] : {std::pair{4, 2.5e9}, {16, 2.5e9}, {400, 1e8}}) {
    const auto [here_ns, unplaced_ns] = weigh_kernel_time(ms_between_kernel_ticks);
    EXPECT_NEAR(static_cast<double>(here_ns), placed_ns, 3e7);
    EXPECT_NEAR(static_cast<double>(here_ns + unplaced_ns), 2.5e9, 3e7);
  }
}

}  // namespace
}  // namespace observatory::detail
