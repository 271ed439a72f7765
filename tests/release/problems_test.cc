// Provokes each kind in problem_kinds.txt.
#include <prometheus/collectable.h>
#include <prometheus/metric_family.h>
#include <pthread.h>

#include <cmath>
#include <cstdlib>
#include <deque>
#include <functional>
#include <map>
#include <new>
#include <thread>

#include "release.h"

namespace release {
namespace {

/// Runs once, inside this thread's next allocation.
thread_local void (*on_next_allocation)() = nullptr;

}  // namespace
}  // namespace release

void* operator new(std::size_t size) {
  if (const auto hook = std::exchange(release::on_next_allocation, nullptr)) hook();
  if (void* block = std::malloc(size == 0 ? 1 : size)) return block;
  throw std::bad_alloc();
}
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept { return std::malloc(size + 1); }
[[gnu::noinline]] void operator delete(void* block) noexcept { std::free(block); }
[[gnu::noinline]] void operator delete(void* block, std::size_t /*size*/) noexcept { std::free(block); }

namespace release {
namespace {

/// Opens `depth` scopes inside each other, which take turns among `names` names.
template <class Scope>
void nest(int depth, int names) {
  std::deque<Scope> open;
  for (int i = 0; i < depth; ++i) open.emplace_back(std::to_string(i % names));
  while (!open.empty()) open.pop_back();
}

template <class Scope>
void use_names(int names) {
  for (int i = 0; i < names; ++i) const Scope scope(std::to_string(i));
}

class HostMetrics : public prometheus::Collectable {
 public:
  explicit HostMetrics(std::vector<prometheus::MetricFamily> families) : families_(std::move(families)) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    if (families_.empty()) throw std::runtime_error("failed");
    return families_;
  }

 private:
  std::vector<prometheus::MetricFamily> families_;
};

using Options = obs::PrometheusOptions;

void add_host_gauge(Options& options, const std::string& name, std::size_t copies) {
  prometheus::ClientMetric series;
  series.label = {{"region", "us"}};
  const prometheus::MetricFamily family{name, "Help", prometheus::MetricType::Gauge, {copies, series}};
  options.collectables = {std::make_shared<HostMetrics>(std::vector{family})};
}

const std::map<std::string, void (*)(Options&)> provocations{
    {"depth_limit", [](Options&) { nest<obs::Phase>(70, 70); }},
    {"repeat_limit", [](Options&) { nest<obs::Phase>(20, 2); }},
    {"path_limit",
     [](Options&) {
       obs::set_limits({.paths = 10});
       use_names<obs::Phase>(20);
     }},
    {"name_limit",
     [](Options&) {
       obs::set_limits({.names = 10});
       use_names<obs::Phase>(20);
     }},
    {"series_limit",
     [](Options&) {
       obs::set_limits({.series = 2});
       for (int i = 0; i < 4; ++i) obs::Family<obs::Counter>("c", "", {"l"}).with({i}).add();
     }},
    {"stack_limit", [](Options&) { nest<obs::Phase>(262'200, 1); }},
    {"capture_limit", [](Options&) { nest<obs::Capture>(70, 1); }},
    {"slowest_limit", [](Options&) { use_names<obs::Capture>(301); }},
    {"ended_out_of_order",
     [](Options&) {
       obs::Phase outer("outer");
       const obs::Phase inner("inner");
       outer.end();
     }},
    {"ended_on_other_thread",
     [](Options&) {
       obs::Phase phase("phase");
       std::thread([&] { phase.end(); }).join();
     }},
    {"suspended_on_other_thread",
     [](Options&) {
       obs::Task task("task");
       std::thread([&] {
         OBS_PHASE("other");
         task.suspend();
       }).join();
     }},
    {"open_at_thread_exit",
     [](Options&) {
       std::optional<obs::Phase> phase;
       std::thread([&] { phase.emplace("phase"); }).join();
     }},
    {"stale_mark",
     [](Options&) {
       obs::Phase ended("ended");
       const obs::PhaseMark place = obs::mark();
       ended.end();
       OBS_PHASE("other");
       obs::unwind_to(place);
     }},
    {"metric_conflict",
     [](Options&) {
       obs::Counter("m").add();
       obs::Gauge("m").set(1);
     }},
    {"wrong_label_count",
     [](Options&) {
       obs::Family<obs::Counter>("c", "", {"l"}).with({1, 2}).add();
     }},
    {"bad_labels",
     [](Options&) {
       obs::Family<obs::Counter>("c", "", {"l", "l", "m"}).with({1, 2, 3}).add();
     }},
    {"bad_bounds",
     [](Options&) {
       obs::Histogram("h", "", {2, 1}).observe(1);
     }},
    {"negative_add", [](Options&) { obs::Counter("c").add(-1); }},
    {"nan_value", [](Options&) { obs::Histogram("h", "", {1}).observe(NAN); }},
    {"unset_handle", [](Options&) { obs::Counter().add(); }},
    {"reentered",
     [](Options&) {
       on_next_allocation = [] { obs::reset(); };
       const obs::Phase phase("a first record allocates");
     }},
    {"callback_failed",
     [](Options&) {
       const obs::CallbackGauge gauge("g", "", []() -> double { throw std::runtime_error("failed"); });
       static_cast<void>(obs::snapshot());
     }},
    {"bad_setting", [](Options&) { obs::set_budget("phase", -1ns); }},
    {"clock_stepped_back",
     [](Options&) {
       obs::testing::ManualClock clock;
       clock.advance(1s);
       OBS_PHASE("phase");
       clock.advance(-10ms);
     }},
    {"sampler_failed",
     [](Options&) {
       pthread_attr_t impossible;
       pthread_attr_init(&impossible);
       pthread_attr_setstacksize(&impossible, std::size_t{1} << 60U);
       pthread_setattr_default_np(&impossible);
       pthread_attr_destroy(&impossible);
       obs::set_clock(obs::Clock::sampled);
       OBS_PHASE("phase");
     }},
    {"out_of_memory",
     [](Options&) {
       on_next_allocation = [] { throw std::bad_alloc(); };
       const obs::Phase phase("a first record allocates");
     }},
    {"name_collision",
     [](Options&) {
       obs::Gauge("a.b").set(1);
       obs::Gauge("a_b").set(1);
     }},
    {"label_collision",
     [](Options& options) {
       options.labels = {{"phase", "x"}};
     }},
    {"host_name_collision", [](Options& options) { add_host_gauge(options, "observatory_build_info", 1); }},
    {"host_label_collision",
     [](Options& options) {
       options.labels = {{"region", "eu"}};
       add_host_gauge(options, "theirs", 1);
     }},
    {"host_series_repeated", [](Options& options) { add_host_gauge(options, "theirs", 2); }},
    {"host_collect_failed",
     [](Options& options) {
       options.collectables = {std::make_shared<HostMetrics>(std::vector<prometheus::MetricFamily>{})};
     }},
};

class ReleasedProblem : public ::testing::TestWithParam<std::string> {};

TEST_P(ReleasedProblem, IsReported) {
  obs::ServerOptions options;
  provocations.at(GetParam())(options.prometheus);
  EXPECT_THAT(get("/stats.json", options).body, HasSubstr("\"kind\":\"" + GetParam() + '"'));
}

INSTANTIATE_TEST_SUITE_P(, ReleasedProblem, ::testing::ValuesIn(listed("problem_kinds.txt")),
                         [](const auto& kind) { return kind.param; });

}  // namespace
}  // namespace release
