#include <gtest/gtest.h>
#include <malloc.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "features/functions/loops_in_step.h"
#include "recorder/stacks/span_samples.h"

namespace observatory::detail {
namespace {

TEST(Functions, SamplesOfEverNewThreadsTakeBoundedMemory) {
  const auto heap_bytes = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  const std::size_t start_bytes = heap_bytes();
  LoopsInStep loops;
  std::uint32_t thread = 0;
  const auto peak_over = [&](int samples) {
    std::size_t peak = 0;
    for (int i = 0; i < samples; ++i) {
      remember_sample({++thread, 1, 0, 1, FunctionNumbers(10)});
      loops.add(1, thread, {}, 1);
      if (i % 64 == 0) peak = std::max(peak, heap_bytes() - start_bytes);
    }
    return peak;
  };
  const std::size_t early_peak = peak_over(32'768);
  EXPECT_LT(early_peak, 3U << 20U);
  EXPECT_LT(peak_over(200'000), early_peak + (16U << 10U));
}

}  // namespace
}  // namespace observatory::detail
