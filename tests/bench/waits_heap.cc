// How right and how cheap waits and the heap are: waits_heap_bench mix | busy | idle | estimates | allocating
#include <observatory/observatory.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <mutex>
#include <random>
#include <string>
#include <thread>
#include <vector>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): what the wrappers jump to.
extern "C" void* __libc_malloc(std::size_t);
extern "C" void __libc_free(void*);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace {

namespace obs = observatory;
using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

double seconds_since(Steady::time_point start) { return std::chrono::duration<double>(Steady::now() - start).count(); }

/// One phase waits in five ways, for lengths that it times itself. Another thread ends the waits that need it to.
void mix() {
  static std::mutex held;
  static std::atomic<int> order = 0;
  static std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) std::abort();
  std::thread([] {
    for (;; order.wait(0)) {
      const std::lock_guard lock(held);
      const int now = order.exchange(0);
      if (now != 0) std::this_thread::sleep_for(now == 1 ? 8ms : 2ms);
      if (now == 2 && write(ends[1], "x", 1) != 1) std::abort();
    }
  }).detach();
  const auto ask = [](int what) {
    order = what;
    order.notify_one();
    while (order != 0) std::this_thread::yield();
  };
  std::mutex guard;
  std::condition_variable never;
  pollfd polled{ends[0], POLLIN, 0};
  char byte = 0;
  const std::map<std::string, std::function<void()>> ways{
      {"lock", [&] { ask(1), std::lock_guard{held}; }},
      {"read", [&] { ask(2), byte = static_cast<char>(read(ends[0], &byte, 1)); }},
      {"sleep", [] { std::this_thread::sleep_for(5ms); }},
      {"poll", [&] { poll(&polled, 1, 1); }},
      {"condition", [&] {
         std::unique_lock lock(guard);
         never.wait_for(lock, 3ms);
       }}};
  obs::set_profiling({.waits = true});
  std::map<std::string, double> shares;
  const auto start = Steady::now();
  while (seconds_since(start) < 10) {
    OBS_PHASE("mix");
    for (const auto& [kind, wait] : ways) {
      const auto before = Steady::now();
      wait();
      shares[kind] += seconds_since(before);
    }
  }
  for (auto& [kind, share] : shares) share /= seconds_since(start);
  const obs::Snapshot now = obs::snapshot();
  const obs::PhaseStats& phase = *now.find_phase({"mix"});
  for (const obs::WaitStats& wait : phase.waits) shares[wait.kind] -= wait.blocked_ns / phase.blocked_ns;
  double worst = 0;
  for (const auto& [kind, share] : shares) worst = std::max(worst, std::abs(share));
  std::printf("waits_points_off %f\n", 100 * worst);
}

double sampler_cpu_seconds() {
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string name;
    double ns = 0;
    std::ifstream(task.path() / "comm") >> name;
    if (name == "obs-waits" && std::ifstream(task.path() / "schedstat") >> ns) return ns / 1e9;
  }
  std::abort();
}

/// The sampler's share of a core, once it has met each thread.
void cost_of_waits(const char* key, int threads, void (*work)()) {
  for (int i = 0; i < threads; ++i) std::thread(work).detach();
  obs::set_profiling({.waits = true});
  std::this_thread::sleep_for(3s);
  const double before = sampler_cpu_seconds();
  std::this_thread::sleep_for(10s);
  std::printf("%s %f\n", key, 10 * (sampler_cpu_seconds() - before));
}

void contend() {
  static std::mutex shared;
  for (;;) {
    OBS_PHASE("request");
    for (const auto end = Steady::now() + 200us; Steady::now() < end;) {
    }
    const std::lock_guard lock(shared);
    for (const auto end = Steady::now() + 50us; Steady::now() < end;) {
    }
  }
}

void stay_idle() {
  OBS_PHASE("idle");
  pause();
}

/// Each of ten phases allocates 400 MB in blocks of 16 B to 64 KiB, and keeps every other block.
void estimates() {
  obs::set_profiling({.heap = true});
  std::mt19937 random(1);
  double worst = 0;
  for (int number = 0; number < 10; ++number) {
    const std::string name = std::to_string(number);
    double allocated = 0;
    double live = 0;
    std::vector<void*> kept;
    kept.reserve(1 << 20);
    for (const obs::Phase phase(name); allocated < 4e8;) {
      for (const bool keeps : {true, false}) {
        const std::size_t size = 16U << random() % 13;
        void* volatile block = std::malloc(size);
        allocated += size;
        live += keeps ? size : 0;
        keeps ? kept.push_back(static_cast<void*>(block)) : std::free(block);
      }
    }
    const obs::Snapshot now = obs::snapshot();
    const obs::HeapStats heap = now.find_phase({name})->heap.value_or(obs::HeapStats{});
    worst = std::max({worst, std::abs(heap.allocated_bytes / allocated - 1), std::abs(heap.live_bytes / live - 1)});
    std::ranges::for_each(kept, std::free);
  }
  std::printf("heap_percent_off %f\n", 100 * worst);
}

struct Node {
  Node* left;
  Node* right;
};

template <auto allocate>
Node* grow(int depth) {
  auto* node = static_cast<Node*>(allocate(sizeof(Node)));
  *node = depth == 0 ? Node{} : Node{grow<allocate>(depth - 1), grow<allocate>(depth - 1)};
  return node;
}

template <auto release>
void fell(Node* node) {
  if (node == nullptr) return;
  fell<release>(node->left);
  fell<release>(node->right);
  release(node);
}

template <auto allocate, auto release>
double seconds_for_trees() {
  const auto start = Steady::now();
  for (int i = 0; i < 20; ++i) fell<release>(grow<allocate>(14));
  return seconds_since(start);
}

/// Builds and frees binary trees, through the wrappers and past them.
void allocating() {
  std::thread([] {}).join();
  OBS_PHASE("trees");
  for (const bool on : {false, true}) {
    obs::set_profiling({.heap = on});
    std::vector<double> ratios(101);
    for (double& ratio : ratios) {
      ratio = seconds_for_trees<std::malloc, std::free>() / seconds_for_trees<__libc_malloc, __libc_free>();
    }
    std::ranges::sort(ratios);
    std::printf("heap_%s_cost %f\n", on ? "on" : "off", ratios[ratios.size() / 2]);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> cases{{"mix", mix},
                                                {"busy", [] { cost_of_waits("waits_busy_percent", 8, contend); }},
                                                {"idle", [] { cost_of_waits("waits_idle_percent", 1000, stay_idle); }},
                                                {"estimates", estimates},
                                                {"allocating", allocating}};
  const auto found = argc == 2 ? cases.find(argv[1]) : cases.end();
  if (found == cases.end()) {
    std::fputs("Usage: waits_heap_bench mix | busy | idle | estimates | allocating\n", stderr);
    return 2;
  }
  found->second();
  std::fflush(stdout);
  std::_Exit(0);
}
