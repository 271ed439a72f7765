// Threads that really run at once. These are the cases that ThreadSanitizer is for.
#include <atomic>
#include <deque>
#include <latch>
#include <map>
#include <mutex>
#include <set>

#include "readings.h"

namespace observatory {
namespace {

constexpr int racers = 4;

/// Checks each snapshot that it is given against the ones before.
class Watcher {
 public:
  void look(const Snapshot& now) {
    seen_.clear();
    for_each_row(now.phases, [&](const std::string& path, const PhaseStats& phase) { check_row(path, phase); });
    for (const Metric& metric : now.metrics) {
      EXPECT_TRUE(seen_.insert("metric " + metric.name).second) << metric.name;
      std::set<std::string> labels;
      for (const Series& one : metric.series) {
        EXPECT_TRUE(labels.insert(one.labels.empty() ? "" : one.labels[0].value).second) << metric.name;
        rises("series " + std::to_string(one.id), one.count);
      }
    }
    std::vector<std::string> order;
    for (const PhaseStats& phase : now.phases) order.push_back(phase.name);
    EXPECT_TRUE(order.size() >= order_.size() && std::equal(order_.begin(), order_.end(), order.begin()));
    order_ = order;
  }

 private:
  void check_row(const std::string& path, const PhaseStats& phase) {
    EXPECT_TRUE(seen_.insert(path).second) << path;
    std::uint64_t total_ns = phase.self_ns;
    for (const PhaseStats& child : phase.children) total_ns += child.total_ns;
    EXPECT_EQ(phase.total_ns, total_ns) << path;
    EXPECT_LT(std::max(phase.total_ns, phase.wait_ns), 0x1p50) << path;
    EXPECT_LT(phase.open, 10'000U) << path;
    rises(path + " calls", phase.calls);
    rises(path + " self", phase.self_ns);
    rises(path + " wait", phase.wait_ns);
    if (phase.memory) rises(path + " allocated", phase.memory->allocated_bytes);
    if (!phase.duration) return;
    for (const DurationBucket& bucket : phase.duration->buckets)
      rises(path + " bucket " + std::to_string(bucket.le_ns), bucket.count);
  }

  void rises(const std::string& what, std::uint64_t value) {
    EXPECT_GE(value, last_[what]) << what;
    last_[what] = value;
  }

  std::set<std::string> seen_;
  std::map<std::string, std::uint64_t> last_;
  std::vector<std::string> order_;
};

/// Runs `work(index)` on several threads that start together, and watches until they are done.
template <class Work>
Snapshot race(Work work, bool with_resets = false) {
  std::latch start(racers);
  std::atomic<int> running = racers;
  std::vector<std::thread> threads;
  threads.reserve(racers);
  for (int index = 0; index < racers; ++index) {
    threads.emplace_back([&, index] {
      start.arrive_and_wait();
      work(index);
      --running;
    });
  }
  Watcher watcher;
  while (running != 0) {
    const Snapshot now = snapshot();
    watcher.look(now.since_start ? *now.since_start : now);
    if (with_resets) reset();
  }
  for (std::thread& thread : threads) thread.join();
  Snapshot last = snapshot({.since_start = true});
  watcher.look(last);
  EXPECT_THAT(problems(last), IsEmpty());
  return last;
}

TEST(Races, NewNamesAtTheSameMomentAreListedOnceAndLoseNothing) {
  constexpr int names = 200;
  const Snapshot last = race([](int /*index*/) {
    const Family<Histogram> family("family", "", {"name"}, {1, 2});
    for (int i = 0; i < names * 10; ++i) {
      const std::string name = std::to_string(i % names);
      const Phase phase(name);
      OBS_PHASE("inner");
      OBS_PHASE_COUNT("tokens");
      Counter(name).add();
      family.with({name}).observe(1);
    }
  });
  ASSERT_EQ(last.phases.size(), std::size_t{names});
  for (int i = 0; i < names; ++i) {
    const std::string name = std::to_string(i);
    EXPECT_EQ(last.phases[i].name, name);
    EXPECT_EQ(row({name, "inner"}, last).calls, 10U * racers);
    EXPECT_EQ(metric(name, last).series.at(0).count, 10U * racers);
    EXPECT_EQ(last.find_metric("family")->series.at(i).count, 10U * racers);
  }
  EXPECT_THAT(series("tokens", last), ElementsAre("=8000"));
}

void descend(int depth) {
  const Phase phase("level");
  phase.set_detail(std::to_string(depth));
  record_allocation(8);
  if (depth > 0) descend(depth - 1);
  record_free(8);
}

TEST(Races, ThreadsComeGrowAndGoAmidResetsAndClockChanges) {
  const Snapshot last = race(
      [](int index) {
        for (int i = 0; i < 60; ++i) {
          if (index == 0) set_clock(static_cast<Clock>(i % 4));
          std::thread([i] {
            const Capture run("run", std::to_string(i));
            OBS_COUNT("threads");
            descend(99);
          }).join();
        }
      },
      true);
  EXPECT_EQ(row({"run", "level"}, last).calls, 6000U * racers);
  EXPECT_EQ(row({"run"}, last).memory->allocated_bytes, 48000U * racers);
  EXPECT_EQ(row({"run"}, last).memory->peak_bytes, 800U);
  EXPECT_THAT(series("threads", last), ElementsAre("=240"));
}

TEST(Races, RemovingSomeSeriesDisturbsNoOthers) {
  const Family<Counter> counters("counters", "", {"id"});
  const Family<Histogram> histograms("histograms", "", {"id"}, {1});
  const Gauge gauge("gauge");
  const Snapshot last = race([&](int index) {
    for (int i = 0; i < 4000; ++i) {
      counters.with({"kept"}).add();
      gauge.add(1);
      counters.with({i % 100}).add();
      histograms.with({i % 100}).observe(i);
      counters.remove({(i + index) % 100});
      histograms.remove({(i + index) % 100});
    }
  });
  EXPECT_THAT(series("counters", last), Contains("kept=16000"));
  EXPECT_THAT(series("gauge", last), ElementsAre("=16000"));
}

TEST(Races, CallbackGaugesComeAndGoDuringSnapshots) {
  race([](int index) {
    for (int i = 0; i < 2000; ++i) {
      const auto value = std::make_unique<double>(i);
      const CallbackGauge gauge("gauge " + std::to_string(index), "", [&] { return *value; });
    }
  });
  EXPECT_THAT(snapshot().metrics, IsEmpty());
}

struct Job {
  explicit Job(Context parent) : task(parent, "job") { task.suspend(); }
  Task task;
  Phase inner{"inner"};
  int steps = 0;
};

class JobQueue {
 public:
  void push(std::unique_ptr<Job> job) {
    const std::lock_guard lock(mutex_);
    jobs_.push_back(std::move(job));
  }

  std::unique_ptr<Job> pop() {
    const std::lock_guard lock(mutex_);
    if (jobs_.empty()) return nullptr;
    std::unique_ptr<Job> job = std::move(jobs_.front());
    jobs_.pop_front();
    return job;
  }

 private:
  std::mutex mutex_;
  std::deque<std::unique_ptr<Job>> jobs_;
};

TEST(Races, PoolMovesTasksBetweenThreads) {
  Phase request("request");
  const Context parent = current_context();
  request.end();
  JobQueue queue;
  const Snapshot last = race([&](int /*index*/) {
    OBS_PHASE("pool");
    for (int i = 0; i < 200; ++i) queue.push(std::make_unique<Job>(parent));
    while (std::unique_ptr<Job> job = queue.pop()) {
      job->task.resume();
      {
        OBS_PHASE("step");
        OBS_PHASE_COUNT("steps");
      }
      if (++job->steps == 10) continue;
      job->task.suspend();
      queue.push(std::move(job));
    }
  });
  EXPECT_EQ(row({"request", "job"}, last).calls, 200U * racers);
  EXPECT_EQ(row({"request", "job"}, last).open, 0U);
  EXPECT_GT(row({"request", "job"}, last).wait_ns, 0U);
  EXPECT_EQ(row({"request", "job", "inner", "step"}, last).calls, 2000U * racers);
  EXPECT_THAT(row({"pool"}, last).children, IsEmpty());
  EXPECT_THAT(series("steps", last), ElementsAre("=8000"));
}

}  // namespace
}  // namespace observatory
