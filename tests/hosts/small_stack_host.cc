// Records and reads the deepest tree on threads with the smallest stacks, in a host that records in its allocator.
#include <pthread.h>

#include <algorithm>
#include <climits>
#include <cstddef>
#include <deque>
#include <new>
#include <optional>
#include <string>

#include "host.h"

namespace {

constexpr std::size_t header_bytes = alignof(std::max_align_t);

}  // namespace

void* operator new(std::size_t size) {
  auto* block = static_cast<std::size_t*>(std::malloc(header_bytes + size));
  if (block == nullptr) throw std::bad_alloc();
  *block = size;
  observatory::record_allocation(size);
  return reinterpret_cast<char*>(block) + header_bytes;
}

[[gnu::noinline]] void operator delete(void* pointer) noexcept {
  if (pointer == nullptr) return;
  auto* block = reinterpret_cast<std::size_t*>(static_cast<char*>(pointer) - header_bytes);
  observatory::record_free(*block);
  std::free(block);
}

void operator delete(void* pointer, std::size_t /*size*/) noexcept { operator delete(pointer); }

namespace {

namespace obs = observatory;

constexpr std::size_t deepest_limit = 80;
constexpr std::size_t deepest_tree = deepest_limit + 2;

/// A sanitizer's frames are several times as large, so there the same calls run on a larger stack.
void on_stack_of(std::size_t kib, void (*work)()) {
  pthread_attr_t attributes;
  CHECK(pthread_attr_init(&attributes) == 0);
  const auto least = static_cast<std::size_t>(PTHREAD_STACK_MIN);
  CHECK(pthread_attr_setstacksize(&attributes, std::max(least, kib * 1024 * (sanitized ? 64 : 1))) == 0);
  const auto run = [](void* function) -> void* {
    reinterpret_cast<void (*)()>(function)();
    return nullptr;
  };
  pthread_t thread{};
  CHECK(pthread_create(&thread, &attributes, run, reinterpret_cast<void*>(work)) == 0);
  CHECK(pthread_join(thread, nullptr) == 0);
  pthread_attr_destroy(&attributes);
}

std::size_t depth_of(const std::vector<obs::PhaseStats>& top, std::string_view name) {
  const auto first = std::ranges::find(top, name, &obs::PhaseStats::name);
  std::size_t depth = 0;
  for (const obs::PhaseStats* phase = first == top.end() ? nullptr : &*first; phase != nullptr; ++depth) {
    phase = phase->children.empty() ? nullptr : &phase->children.front();
  }
  return depth;
}

/// Opens phases past the limit, makes every kind of record in the innermost, and ends them all.
void record_past_the_limit() {
  std::deque<obs::Phase> open;
  for (std::size_t level = 2; level < deepest_limit + 10; ++level) open.emplace_back("level" + std::to_string(level));
  {
    OBS_PHASE("innermost");
    OBS_PHASE_COUNT("items", 1);
    OBS_COUNT("runs");
    obs::Gauge("gauge").set(1);
    obs::Histogram("histogram", "", {1, 2}).observe(1);
    obs::Family<obs::Counter>("family", "", {"label"}).with({"value"}).add();
    obs::Task task("task");
    task.suspend();
  }
  open.back().set_detail("detail");
  while (!open.empty()) open.pop_back();
}

void record_runs() {
  // More than are kept, so that ending one also frees another.
  for (int i = 0; i < 30; ++i) {
    const obs::Capture run("run", "input");
    record_past_the_limit();
  }
}

HOST_CASE(CapturesEndOnSixteenKiB) {
  obs::set_limits({.depth = deepest_limit});
  on_stack_of(16, record_runs);
  CHECK(count_of("runs") == 30);
  CHECK(depth_of(obs::snapshot().phases, "run") == deepest_tree);
}

HOST_CASE(FinishGivesAndFreesItsTreeOnSixteenKiB) {
  obs::set_limits({.depth = deepest_limit});
  on_stack_of(16, [] {
    obs::Snapshot last;
    for (int i = 0; i < 2; ++i) {
      obs::Capture run("run");
      record_past_the_limit();
      last = run.finish();
      CHECK(depth_of(last.phases, "run") == deepest_tree);
    }
  });
}

HOST_CASE(SnapshotsResetsAndWindowsFitInThirtyTwoKiB) {
  obs::set_limits({.depth = deepest_limit});
  on_stack_of(32, [] {
    for (int resets = 0; resets < 3; ++resets) {
      const obs::Snapshot earlier = obs::snapshot();
      record_runs();
      const obs::Snapshot later = obs::snapshot();
      CHECK(depth_of(later.phases, "run") == deepest_tree);
      CHECK(depth_of(later.slowest.at(0).runs.at(0).phases, "run") == deepest_tree);
      CHECK(later.find_phase({"run"})->calls == 30);
      const obs::Snapshot own = obs::snapshot({.thread = gettid()});
      CHECK(own.find_phase({"run"})->calls == 30);
      const obs::Snapshot window = later - earlier;
      CHECK(depth_of(window.phases, "run") == deepest_tree);
      CHECK(window.find_phase({"run"})->calls == 30);
      obs::reset();
    }
  });
}

}  // namespace

int main(int argc, char** argv) { return run_case(argc, argv); }
