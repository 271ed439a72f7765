// Callbacks and collectables that wait for a lock which a hung thread holds.
#include <observatory/prometheus.h>

#include <future>
#include <mutex>

#include "fixtures.h"

namespace {

class Stuck : public testing::Test {
 protected:
  void TearDown() override { release(); }

  /// A thread takes the lock inside a phase, and stays there past the phase's budget.
  void hang() {
    observatory::set_budget("compaction", 1s);
    std::promise<void> locked;
    holder_ = std::thread([&] {
      OBS_PHASE("compaction");
      const std::lock_guard lock(mutex_);
      locked.set_value();
      released_.get_future().wait();
    });
    locked.get_future().wait();
    clock_.advance(6s);
  }

  void release() {
    if (!holder_.joinable()) return;
    released_.set_value();
    holder_.join();
    EXPECT_TRUE(eventually([] { return !server_threads().contains("obs-callbacks"); }));
    static_cast<void>(time_.elapsed());  // Orders those threads before the end of the clock that they read.
  }

  double read_under_lock() {
    ++entered_;
    const std::lock_guard lock(mutex_);
    return 7;
  }

  void add_locking_gauges(int count) {
    for (int i = 0; i < count; ++i) {
      gauges_.emplace_back("locked_" + std::to_string(gauges_.size()), "", [this] { return read_under_lock(); });
    }
  }

  void add_free_gauge(const char* name) {
    gauges_.emplace_back(name, "", [] { return 3; });
  }

  /// What `ask` gives, while time passes. It stands still until `blocked` calls have reached the lock, but for the
  /// moment that hands the calls behind each to another thread.
  template <class Ask>
  auto as_time_passes(int blocked, Ask ask) {
    auto answer = std::async(std::launch::async, ask);
    int seen = 0;
    while (answer.wait_for(1ms) != std::future_status::ready) {
      if (entered_ >= blocked) {
        time_.pass(20ms);
      } else if (entered_ > seen) {
        seen = entered_;
        time_.pass(10ms);
      }
    }
    return answer.get();
  }

  observatory::testing::ManualClock clock_;
  ManualDeadlines time_;
  std::mutex mutex_;
  std::atomic<int> entered_{0};
  std::promise<void> released_;
  std::thread holder_;
  std::list<observatory::CallbackGauge> gauges_;
};

TEST_F(Stuck, AGaugeCostsOnlyItsOwnSeriesAndTheHungThreadShows) {
  add_locking_gauges(1);
  add_free_gauge("free");
  hang();
  const Server server = serve(local());
  const std::string first = as_time_passes(1, [&] { return get(server.port(), "/metrics").body; });
  EXPECT_THAT(first, HasSubstr("\nfree 3\n"));
  EXPECT_THAT(first, Not(HasSubstr("locked_0")));
  EXPECT_THAT(first, HasSubstr("\nobservatory_problems_total{kind=\"callback_stuck\"} 1\n"));
  EXPECT_THAT(first, HasSubstr("\nobservatory_phase_stalled_threads{phase=\"compaction\"} 1\n"));

  // Time stands still from here on, so none of these waits.
  const std::string dump = get(server.port(), "/stats.json").body;
  EXPECT_THAT(dump, HasSubstr(R"("kind":"callback_stuck","count":2,"message":"The callback of \"locked_0\")"));
  EXPECT_THAT(dump, HasSubstr(R"("name":"compaction","open_ns":6000000000,"stalled":true)"));
  for (const char* target : {"/stats", "/stats.txt", "/stats.pprof"}) EXPECT_EQ(get(server.port(), target).status, 200);
  EXPECT_EQ(entered_, 1);

  release();
  EXPECT_THAT(get(server.port(), "/metrics").body, HasSubstr("\nlocked_0 7\n"));
}

TEST_F(Stuck, ManyOnOneLockTakeAThreadEachAndAllRecover) {
  add_locking_gauges(40);
  add_free_gauge("between");
  add_locking_gauges(40);
  add_free_gauge("last");
  hang();
  const auto scrape = [] { return handle({.target = "/metrics"}, local()).body; };
  for (const std::string& body : {as_time_passes(80, scrape), scrape()}) {
    EXPECT_THAT(body, testing::AllOf(HasSubstr("\nbetween 3\n"), HasSubstr("\nlast 3\n"), Not(HasSubstr("locked_"))));
  }
  EXPECT_TRUE(eventually([] { return server_threads().count("obs-callbacks") == 80; }));
  EXPECT_EQ(observatory::snapshot().metrics.size(), 2U);
  EXPECT_EQ(entered_, 80);

  release();
  EXPECT_EQ(observatory::snapshot().metrics.size(), 82U);
  EXPECT_THAT(scrape(), testing::AllOf(HasSubstr("\nlocked_0 7\n"), HasSubstr("\nlocked_80 7\n")));
}

TEST_F(Stuck, ACollectableCostsOnlyItsOwnSeriesAndTheCountNeverFalls) {
  std::atomic<int> others{0};
  ServerOptions options = with_hook([this] { read_under_lock(); });
  options.prometheus.collectables.push_back(with_hook([&] { ++others; }).prometheus.collectables[0]);
  hang();
  const Server server = serve(options);
  const std::string dump = as_time_passes(1, [&] { return get(server.port(), "/stats.json").body; });
  EXPECT_THAT(
      dump,
      HasSubstr(R"("kind":"callback_stuck","count":1,"message":"Collect() of PrometheusOptions::collectables[0])"));
  const std::string counted = "\nobservatory_problems_total{kind=\"callback_stuck\"} 2\n";
  EXPECT_THAT(get(server.port(), "/metrics").body, HasSubstr(counted));
  EXPECT_EQ(others, 2);
  EXPECT_EQ(entered_, 1);

  release();
  EXPECT_THAT(get(server.port(), "/metrics").body, HasSubstr(counted));
  EXPECT_EQ(entered_, 2);
}

TEST_F(Stuck, TheHostsOwnExposerIsAnswered) {
  add_locking_gauges(1);
  add_free_gauge("free");
  hang();
  const auto families = as_time_passes(1, [] { return observatory::make_collectable()->Collect(); });
  EXPECT_THAT(families, Contains(testing::Field(&prometheus::MetricFamily::name, "free")));
}

TEST_F(Stuck, TheHistoryGoesOn) {
  add_locking_gauges(1);
  hang();
  const Server server = serve({.host = "127.0.0.1", .port = 0, .token = ""});
  ASSERT_TRUE(eventually([&] { return entered_ == 1; }));
  EXPECT_TRUE(eventually([&] {
    clock_.advance(100ms);
    time_.advance(server.port(), 100ms);
    return contains(get(server.port(), "/stats/internal/timeline").body, R"([["compaction",)");
  }));
  EXPECT_EQ(entered_, 1);
}

TEST_F(Stuck, ACallbackThatIsOnlySlowIsAwaited) {
  gauges_.emplace_back("slow", "", [this] {
    const std::chrono::nanoseconds until = time_.elapsed() + 1500ms;
    ++entered_;
    return eventually([&] { return time_.elapsed() >= until; }) ? 5 : 0;
  });
  auto scrape = std::async(std::launch::async, [] { return handle({.target = "/metrics"}, local()).body; });
  ASSERT_TRUE(eventually([&] { return entered_ == 1; }));
  for (int step = 0; step < 15; ++step) {
    EXPECT_EQ(scrape.wait_for(6ms), std::future_status::timeout);
    time_.pass(100ms);
  }
  EXPECT_THAT(scrape.get(), HasSubstr("\nslow 5\n"));
}

}  // namespace
