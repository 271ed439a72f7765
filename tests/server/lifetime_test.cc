// Starting and stopping.
#include <malloc.h>
#include <pthread.h>

#include <mutex>
#include <set>

#include "fixtures.h"

namespace {

TEST(Lifetime, APortInUseIsAnErrorAndARestartWorksAtOnce) {
  Server first = serve(local());
  ServerOptions same = local();
  same.port = first.port();
  const Server second = serve(same);
  EXPECT_FALSE(second);
  EXPECT_THAT(second.error(), HasSubstr(std::to_string(first.port()) + ": the port is already in use"));

  Client kept(first.port());
  EXPECT_EQ(kept.ask(request_for("/metrics")).status, 200);
  first.stop();
  first.stop();
  EXPECT_FALSE(first);
  EXPECT_TRUE(kept.ends());
  const Server third = serve(same);
  EXPECT_EQ(third.error(), "");
  EXPECT_EQ(get(third.port(), "/metrics").status, 200);
}

TEST(Lifetime, MovingKeepsAServerAndAssigningStopsOne) {
  Server held;
  EXPECT_FALSE(held);
  held = serve(local());
  Client old(held.port());
  EXPECT_EQ(old.ask(request_for("/stats")).status, 200);
  held = serve(local());
  EXPECT_TRUE(old.ends());
  const Server moved = std::move(held);
  EXPECT_EQ(get(moved.port(), "/stats").status, 200);
}

// Load can only add time, so the best of a few tries says what stop() itself takes.
TEST(Lifetime, StopWaitsForNoClientAndNoCallback) {
  ServerOptions options = with_large_scrape(1);
  Stopwatch::duration best = Stopwatch::duration::max();
  for (int tries = 0; tries < 20 && best >= std::chrono::milliseconds(200); ++tries) {
    Server server = serve(options);
    std::list<Client> clients;
    clients.emplace_back(server.port()).send(request_for("/metrics"));
    ASSERT_TRUE(clients.back().has_news(60000));
    for (int i = 0; i < 200; ++i) clients.emplace_back(server.port()).send(i % 2 == 0 ? "" : "GET /");
    clients.emplace_back(server.port()).send(request_for("/stats.json?seconds=300"));
    const StuckGauge gauge;
    clients.emplace_back(server.port()).send(request_for("/metrics"));
    clients.emplace_back(server.port()).send(request_for("/stats.json"));
    ASSERT_TRUE(eventually([&] { return gauge.calls() > 0; }));

    const Stopwatch::time_point start = Stopwatch::now();
    server.stop();
    best = std::min(best, Stopwatch::now() - start);
    for (Client& client : clients) EXPECT_EQ(client.reply().status, 0);
  }
  EXPECT_LT(best, std::chrono::milliseconds(200));
  EXPECT_TRUE(eventually([] { return server_threads().empty(); }));
}

TEST(Lifetime, NoCollectableIsCalledAfterStop) {
  std::atomic<int> calls{0};
  Server server = serve(with_hook([&] { ++calls; }));
  {
    const StuckGauge gauge;
    Client client(server.port());
    client.send(request_for("/metrics"));
    ASSERT_TRUE(eventually([&] { return gauge.calls() > 0; }));
    server.stop();
  }
  ASSERT_TRUE(eventually([] { return server_threads().empty(); }));
  EXPECT_EQ(calls, 0);
}

// Load can make the call outlast the wait, so one try in several is enough.
TEST(Lifetime, StopWaitsForACollectableThatIsAboutToReturn) {
  EXPECT_TRUE(eventually([] {
    const auto stage = std::make_shared<std::atomic<int>>(0);
    Server server = serve(with_hook([stage] {
      *stage = 1;
      stage->wait(1);
      std::this_thread::sleep_for(30ms);
      *stage = 3;
    }));
    Client client(server.port());
    client.send(request_for("/metrics"));
    EXPECT_TRUE(eventually([&] { return *stage == 1; }));
    *stage = 2;
    stage->notify_one();
    server.stop();
    return *stage == 3;
  }));
}

TEST(Lifetime, ACollectablesDestructorMayStopItsServer) {
  Server server;
  bool destroyed = false;
  server = serve(with_hook([stopper = std::shared_ptr<void>(nullptr, [&](void* /*none*/) {
                              server.stop();
                              destroyed = true;
                            })] {}));
  server.stop();
  EXPECT_TRUE(destroyed);
}

TEST(Lifetime, AThousandCyclesLeaveNothingBehind) {
  const auto cycle = [](int times) {
    for (int i = 0; i < times; ++i) ASSERT_EQ(serve({.host = "127.0.0.1", .port = 0}).error(), "");
    ASSERT_TRUE(eventually([] { return server_threads().empty(); }));
  };
  cycle(50);
  const std::size_t descriptors = open_descriptors();
  const std::size_t heap_bytes = ::mallinfo2().uordblks;
  cycle(1000);
  EXPECT_EQ(open_descriptors(), descriptors);
  EXPECT_LT(::mallinfo2().uordblks, heap_bytes + 32 * 1000);  // The least that a leak in each cycle would take.
}

TEST(Lifetime, ManyThreadsMayStopAtOnce) {
  Server server = serve(local());
  std::array<std::jthread, 4> threads;
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      server.stop();
      EXPECT_FALSE(server);
    });
  }
}

TEST(Lifetime, ACallbackMayStopItsServer) {
  Server server = serve(local());
  const observatory::CallbackGauge gauge("stopper", "", [&] {
    server.stop();
    return 1.0;
  });
  EXPECT_EQ(get(server.port(), "/metrics").status, 0);
  EXPECT_TRUE(eventually([] { return server_threads().empty(); }));
}

TEST(Lifetime, CallbacksRunOnThreadsOfTheirOwn) {
  std::mutex mutex;
  std::multiset<std::string> callers;
  const observatory::CallbackGauge gauge("caller", "", [&] {
    const std::lock_guard lock(mutex);
    callers.insert(line_of("/proc/thread-self/comm"));
    return 1.0;
  });
  const Server server = serve({.host = "127.0.0.1", .port = 0, .token = ""});
  for (const char* target : {"/metrics", "/stats.json", "/stats.txt?seconds=0.01", "/stats.pprof", "/stats"}) {
    EXPECT_EQ(get(server.port(), target).status, 200);
  }
  ASSERT_TRUE(eventually([&] {
    const std::lock_guard lock(mutex);
    return callers.size() > 3;  // The history's too.
  }));
  const std::lock_guard lock(mutex);
  EXPECT_THAT(callers, testing::Each("obs-callbacks"));
}

TEST(Lifetime, APendingCancellationDoesNotEndTheProcess) {
  int status = 0;
  std::thread([&] {
    pthread_cancel(pthread_self());
    serve(local()).stop();
    status = handle({.target = "/stats.txt?seconds=0.001"}, local()).status;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, nullptr);
  }).join();
  EXPECT_EQ(status, 200);
}

}  // namespace
