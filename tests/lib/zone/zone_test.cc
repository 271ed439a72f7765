#include <observatory/observatory.h>

#include <gtest/gtest.h>

#include <cstdint>
#include <cstring>
#include <random>
#include <string>
#include <vector>

namespace observatory {
namespace {

MemoryStats memory_of(std::string_view phase) {
  const Snapshot now = snapshot();
  const PhaseStats* stats = now.find_phase({phase});
  EXPECT_NE(stats, nullptr) << phase;
  return stats != nullptr ? stats->memory.value_or(MemoryStats{}) : MemoryStats{};
}

/// The bytes live on this thread, as the absolute peak of a phase that adds one.
std::uint64_t live_bytes(std::string_view unused_name) {
  {
    const Phase probe(unused_name);
    record_allocation(1);
    record_free(1);
  }
  return memory_of(unused_name).absolute_peak_bytes.value_or(0) - 1;
}

void take(Zone& zone, std::size_t bytes, std::size_t alignment = 1) {
  ASSERT_NE(zone.allocate(bytes, alignment), nullptr);
}

TEST(Zone, BlocksOfAnySizeAndAlignmentKeepTheirBytes) {
  std::mt19937 random(7);
  Zone zone;
  for (int round = 0; round < 3; ++round) {
    std::vector<std::string_view> blocks;
    for (int i = 0; i < 250; ++i) {
      const std::size_t alignment = std::size_t{1} << (random() % 22);
      const std::size_t bytes = random() % (std::size_t{2} << (random() % 21));
      auto* block = static_cast<char*>(zone.allocate(bytes, alignment));
      ASSERT_NE(block, nullptr);
      ASSERT_EQ(reinterpret_cast<std::uintptr_t>(block) % alignment, 0U);
      std::memset(block, i, bytes);
      blocks.emplace_back(block, bytes);
    }
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      ASSERT_TRUE(blocks[i] == std::string(blocks[i].size(), static_cast<char>(i))) << "block " << i;
    }
    zone.reset();
  }
}

TEST(Zone, DefaultAlignmentSuitsAnyType) {
  Zone zone;
  take(zone, 1);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(zone.allocate(1)) % alignof(std::max_align_t), 0U);
}

TEST(Zone, EmptyBlocksHaveDistinctAddresses) {
  Zone zone;
  void* first = zone.allocate(0);
  EXPECT_NE(first, nullptr);
  EXPECT_NE(zone.allocate(0), first);
}

TEST(Zone, ImpossibleRequestsGiveNullAndCostNothing) {
  Zone zone;
  {
    OBS_PHASE("impossible");
    for (std::size_t below = 0; below < 64; ++below) EXPECT_EQ(zone.allocate(SIZE_MAX - below), nullptr);
    EXPECT_EQ(zone.allocate(SIZE_MAX / 2, SIZE_MAX / 2 + 1), nullptr);
    EXPECT_EQ(zone.allocate(8, 0), nullptr);
    EXPECT_EQ(zone.allocate(8, 24), nullptr);
    take(zone, 5);
  }
  EXPECT_EQ(memory_of("impossible").allocated_bytes, 5U);
}

TEST(Zone, ResetReusesItsSegment) {
  Zone zone;
  void* first = zone.allocate(100);
  take(zone, 8 << 20);
  zone.reset();
  EXPECT_EQ(zone.allocate(100), first);
}

TEST(Zone, PrintfGivesTerminatedTextOfAnyLength) {
  Zone zone;
  const std::string_view first = zone.printf("%s=%d %.2f", "x", -3, 1.5);
  for (const std::size_t length : {0, 255, 256, 257, 3 << 20}) {
    const std::string expected(length, 'a');
    const std::string_view text = zone.printf("%s", expected.c_str());
    EXPECT_TRUE(text == expected) << length;
    EXPECT_EQ(std::strlen(text.data()), length);
  }
  EXPECT_EQ(first, "x=-3 1.50");
}

TEST(Zone, PrintfThatFailsGivesNull) {
  Zone zone;
  EXPECT_EQ(zone.printf("%ls", L"\xD800").data(), nullptr);
}

TEST(Zone, ResourceServesContainersAndThrowsWhenItCannot) {
  Zone zone;
  Zone other;
  std::pmr::vector<int> numbers(zone.resource());
  for (int i = 0; i < 10000; ++i) numbers.push_back(i);
  EXPECT_EQ(numbers[9999], 9999);
  EXPECT_TRUE(zone.resource()->is_equal(*zone.resource()));
  EXPECT_FALSE(zone.resource()->is_equal(*other.resource()));
  EXPECT_THROW(static_cast<void>(zone.resource()->allocate(PTRDIFF_MAX)), std::bad_alloc);
}

TEST(Zone, ChargesBytesAskedForAndNotItsSegments) {
  Zone zone;
  {
    OBS_PHASE("asked");
    take(zone, 3, 4096);
    take(zone, 1000000);
    EXPECT_EQ(zone.printf("%d", 1234), "1234");
  }
  EXPECT_EQ(memory_of("asked").allocated_bytes, 3U + 1000000U + 5U);
}

TEST(Zone, PeaksFollowAReset) {
  Zone zone;
  take(zone, 100);
  {
    OBS_PHASE("peaks");
    take(zone, 30);
    zone.reset();
    take(zone, 170);
  }
  const MemoryStats memory = memory_of("peaks");
  EXPECT_EQ(memory.allocated_bytes, 200U);
  EXPECT_EQ(memory.peak_bytes, 70U);
  EXPECT_EQ(memory.absolute_peak_bytes, 170U);
}

TEST(Zone, GivesBackJustWhatItChargedWhenTheSwitchFlips) {
  record_allocation(1000);
  {
    Zone zone;
    take(zone, 10);
    set_enabled(false);
    take(zone, 200);
    set_enabled(true);
    EXPECT_EQ(live_bytes("while in use"), 1010U);
    zone.reset();
    EXPECT_EQ(live_bytes("after a reset"), 1000U);
    take(zone, 30);
    set_enabled(false);
  }
  set_enabled(true);
  EXPECT_EQ(live_bytes("after destruction"), 1000U);
  record_free(1000);
}

TEST(Zone, ReportIsNeverCharged) {
  record_allocation(1000);
  {
    OBS_PHASE("reporting");
    Zone zone;
    take(zone, 7);
    const std::string_view first = report(snapshot(), zone);
    const std::string copy(first);
    EXPECT_FALSE(report(snapshot(), zone, Format::json).empty());
    EXPECT_EQ(first, copy);
  }
  EXPECT_EQ(memory_of("reporting").allocated_bytes, 7U);
  EXPECT_EQ(live_bytes("after reporting"), 1000U);
  record_free(1000);
}

#ifdef __SANITIZE_ADDRESS__
TEST(ZoneDeathTest, AddressSanitizerSeesOverrunsAndUseAfterReset) {
  Zone zone;
  volatile char* block = static_cast<char*>(zone.allocate(8, 1));
  take(zone, 8);
  block[7] = 1;
  EXPECT_DEATH(block[8] = 1, "use-after-poison");
  zone.reset();
  EXPECT_DEATH(block[0] = 1, "use-after-poison");
}
#endif

}  // namespace
}  // namespace observatory
