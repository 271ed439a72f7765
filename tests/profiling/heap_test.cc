// CTest runs these over glibc's allocator, jemalloc and tcmalloc.
#include <malloc.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <new>
#include <thread>
#include <vector>

#include "readings.h"

namespace observatory {
namespace {

#ifdef HAS_SANITIZER

TEST(Heap, IsDeclinedUnderASanitizer) {
  set_profiling({.heap = true});
  EXPECT_THAT(declined(), ::testing::HasSubstr("a sanitizer has the allocator"));
  EXPECT_EQ(snapshot().heap_profiled_ns, 0);
}

#else

constexpr std::size_t mib = 1 << 20;
/// So large that it is always picked, and stands for itself alone.
constexpr std::size_t large = 32 * mib;
/// Blocks that the library or the test allocate may be picked too.
constexpr double stray = 4 * mib;

HeapStats heap_at(std::string_view name, const Snapshot& from = snapshot()) {
  return phase_at({name}, from).heap.value_or(HeapStats{});
}

/// Of the outermost functions with that in their name.
double live_in(const std::vector<FunctionStats>& functions, std::string_view part) {
  double bytes = 0;
  for (const FunctionStats& function : functions) {
    bytes += function.name.find(part) != std::string::npos ? function.live_bytes : live_in(function.children, part);
  }
  return bytes;
}

[[gnu::noinline]] void* keep_large() {
  void* volatile block = std::malloc(large);
  return block;
}

[[gnu::noinline]] void keep_small(std::vector<void*>& blocks) {
  for (void*& block : blocks) block = std::malloc(4000);
}

TEST(Heap, OfAThreadThatMarksNoPhaseIsUnderItsName) {
  set_profiling({.heap = true});
  void* block = nullptr;
  std::thread([&] {
    pthread_setname_np(pthread_self(), "pool");
    block = keep_large();
  }).join();
  const std::vector<FunctionStats> rows = snapshot().outside_heap.value().functions;
  EXPECT_NEAR(live_in(rows, "(thread pool)"), large, stray);
  EXPECT_NEAR(live_in(rows, "keep_large"), large, stray);
  std::free(block);
}

TEST(Heap, CountsEachWayToAllocateOnceAndEachWayToFree) {
  struct Way {
    void* (*allocate)();
    void (*release)(void*);
  };
  constexpr std::align_val_t align{256};
  const std::vector<Way> ways{
      {[] { return std::malloc(large); }, std::free},
      {[] { return std::calloc(large / 8, 8); }, std::free},
      {[] { return std::realloc(std::malloc(1), large); }, [](void* block) { std::free(std::realloc(block, 1)); }},
      {[] { return reallocarray(nullptr, large / 8, 8); }, std::free},
      {[] { return std::aligned_alloc(256, large); }, std::free},
      {[] { return memalign(256, large); }, std::free},
      {[] {
         void* block = nullptr;
         return posix_memalign(&block, 256, large) == 0 ? block : nullptr;
       },
       std::free},
      {[] { return operator new(large); }, [](void* block) { operator delete(block); }},
      {[] { return operator new[](large); }, [](void* block) { operator delete[](block); }},
      {[] { return operator new(large, std::nothrow); }, [](void* block) { operator delete(block, std::nothrow); }},
      {[] { return operator new(large, align); }, [](void* block) { operator delete(block, align); }}};
  set_profiling({.heap = true});
  for (std::size_t i = 0; i < ways.size(); ++i) {
    const std::string name = std::to_string(i);
    SCOPED_TRACE(name);
    void* block = nullptr;
    {
      const Phase phase(name);
      block = ways[i].allocate();
    }
    EXPECT_NEAR(heap_at(name).live_bytes, large, stray);
    EXPECT_EQ(live_in(heap_at(name).functions, "allocate_counted") + live_in(heap_at(name).functions, "malloc"), 0);
    ways[i].release(block);
    EXPECT_NEAR(heap_at(name).live_bytes, 0, stray);
    EXPECT_NEAR(heap_at(name).allocated_bytes, large, stray);
  }
  EXPECT_THROW(operator delete(operator new(ways.size() << 58U)), std::bad_alloc);
  EXPECT_EQ(declined(), "");
}

// A thousand samples each, so a fifth is over six standard deviations.
TEST(Heap, TellsAPhaseThatKeepsSmallBlocksFromOneThatDoesNotWhoeverFreesThem) {
  std::vector<void*> blocks(131'072);
  const double all = 4000.0 * blocks.size();
  set_profiling({.heap = true});
  {
    OBS_PHASE("churn");
    for (void*& block : blocks) std::free(block = std::malloc(4000));
  }
  {
    OBS_PHASE("leak");
    keep_small(blocks);
  }
  const Snapshot before = snapshot();
  EXPECT_NEAR(heap_at("churn").allocated_bytes, all, all / 5);
  EXPECT_NEAR(heap_at("churn").live_bytes, 0, stray);
  EXPECT_NEAR(heap_at("leak").live_bytes, all, all / 5);
  EXPECT_NEAR(live_in(heap_at("leak").functions, "keep_small"), all, all / 5);
  std::thread([&] {
    OBS_PHASE("sweep");
    for (void* block : blocks) std::free(block);
  }).join();
  const HeapStats window = heap_at("leak", snapshot() - before);
  EXPECT_EQ(window.allocated_bytes, 0);
  EXPECT_NEAR(window.live_bytes, 0, stray);
  EXPECT_NEAR(window.growth_bytes, -heap_at("leak", before).live_bytes, stray);
}

TEST(Heap, SwitchedOnLateKnowsOnlyWhatCameSinceAndSeesFreesAfterItIsOff) {
  OBS_PHASE("cache");
  void* early = keep_large();
  while (snapshot().elapsed_ns < 2e8) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  set_profiling({.heap = true});
  void* late = keep_large();
  EXPECT_EQ(live_in(heap_at("cache").functions, "keep_large"), large);
  Zone zone;
  EXPECT_THAT(std::string(report(snapshot(), zone)), ::testing::HasSubstr("only what was allocated while it was"));
  set_profiling({});
  std::free(early);
  EXPECT_FALSE(phase_at({"cache"}, snapshot({.functions = false})).heap);
  EXPECT_EQ(live_in(heap_at("cache").functions, "keep_large"), large);
  std::free(late);
  EXPECT_EQ(live_in(heap_at("cache").functions, "keep_large"), 0);
}

TEST(Heap, KeepsABlockWhoseReallocHasFailed) {
  set_profiling({.heap = true});
  OBS_PHASE("grow");
  void* volatile block = keep_large();
  const volatile std::size_t too_much = std::size_t{1} << 62U;
  ASSERT_EQ(std::realloc(block, too_much), nullptr);
  EXPECT_EQ(live_in(heap_at("grow").functions, "keep_large"), large);
  std::free(block);
  EXPECT_EQ(live_in(heap_at("grow").functions, "keep_large"), 0);
}

TEST(Heap, OfAForkedChildHasItsOwnBlocksOnly) {
  set_profiling({.heap = true});
  OBS_PHASE("serve");
  void* inherited = keep_large();
  const pid_t child = fork();
  if (child == 0) {
    std::free(inherited);
    [[maybe_unused]] void* own = keep_large();
    const HeapStats heap = heap_at("serve");
    _exit(live_in(heap.functions, "keep_large") == large && heap.allocated_bytes < large + stray ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(live_in(heap_at("serve").functions, "keep_large"), large);
  std::free(inherited);
}

#endif

}  // namespace
}  // namespace observatory
