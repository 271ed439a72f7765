// Many clients, slow clients and stuck callbacks: the caps, the deadlines, and a scrape that still gets through.
#include <algorithm>

#include "fixtures.h"

namespace {

void add_clients(std::list<Client>& clients, int count, int port, const std::string& bytes) {
  for (int i = 0; i < count; ++i) ASSERT_TRUE(clients.emplace_back(port).send(bytes));
}

std::ptrdiff_t with_news(const std::list<Client>& clients) {
  return std::count_if(clients.begin(), clients.end(), [](const Client& client) { return client.has_news(); });
}

TEST(Crowd, AScrapeIsAnsweredWhileEveryoneElseStillWaits) {
  const Server server = serve(with_large_scrape(2));
  Client deaf(server.port());
  deaf.send(request_for("/metrics"));
  ASSERT_TRUE(deaf.has_news(60000));
  std::list<Client> waiting;
  add_clients(waiting, 8, server.port(), request_for("/stats.json?seconds=300"));
  add_clients(waiting, 100, server.port(), "");
  add_clients(waiting, 100, server.port(), "GET /metr");
  EXPECT_EQ(get(server.port(), "/metrics").status, 200);
  EXPECT_EQ(with_news(waiting), 0);
  EXPECT_EQ(deaf.reply().status, 200);
}

TEST(Crowd, AScrapeDoesNotQueueBehindReports) {
  std::atomic<int> calls{0};
  std::atomic<bool> scraped{false};
  const Server server = serve(with_hook([&] {
    if (calls++ == 0) eventually([&] { return scraped.load(); });
  }));
  std::list<Client> reports;
  add_clients(reports, 8, server.port(), request_for("/stats.json"));
  ASSERT_TRUE(eventually([&] { return calls == 1; }));
  EXPECT_EQ(get(server.port(), "/metrics").status, 200);
  EXPECT_EQ(with_news(reports), 0);
  scraped = true;
  for (Client& client : reports) EXPECT_EQ(client.reply().status, 200);
}

TEST(Crowd, ConnectionsPastTheCapGet503) {
  const Server server = serve(local());
  const std::size_t before = open_descriptors();
  const StuckGauge gauge;
  std::list<Client> at_work;
  std::list<Client> extra;
  add_clients(at_work, 256, server.port(), "");
  ASSERT_TRUE(eventually([&] { return open_descriptors() == before + 2 * at_work.size(); }));
  for (const Client& client : at_work) client.send(request_for("/stats.json"));
  add_clients(extra, 64, server.port(), "");
  for (Client& client : extra) EXPECT_EQ(client.reply().status, 503);
  EXPECT_EQ(with_news(at_work), 0);
  EXPECT_LE(open_descriptors() - before - at_work.size() - extra.size(), 256U + 16 + 1);
}

TEST(Crowd, SilentConnectionsLockNobodyOut) {
  const Server server = serve(local());
  std::list<Client> silent;
  add_clients(silent, 300, server.port(), "");
  EXPECT_EQ(get(server.port(), "/metrics").status, 200);
  EXPECT_EQ(with_news(silent), 300 + 1 - 256);
  EXPECT_EQ(silent.front().reply().status, 503);
}

TEST(Crowd, TheLongestIdleConnectionMakesWayAtTheCap) {
  const Server server = serve(local());
  std::list<Client> idle;
  for (int i = 0; i < 256; ++i) ASSERT_EQ(idle.emplace_back(server.port()).ask(request_for("/")).status, 302);
  EXPECT_EQ(get(server.port(), "/metrics").status, 200);
  EXPECT_TRUE(idle.front().ends());
  EXPECT_EQ(with_news(idle), 1);
}

TEST(Crowd, WindowsPastTheCapGet503UntilOneHangsUp) {
  std::atomic<int> opened{0};
  const Server server = serve(with_hook([&] { ++opened; }));
  std::list<Client> waiting;
  add_clients(waiting, 16, server.port(), request_for("/stats.json?seconds=300"));
  ASSERT_TRUE(eventually([&] { return opened == 16; }));
  const Reply refused = get(server.port(), "/stats.json?seconds=0.01");
  EXPECT_EQ(refused.status, 503);
  EXPECT_EQ(refused.header("Retry-After"), "1");
  EXPECT_EQ(get(server.port(), "/stats.json").status, 200);
  waiting.pop_front();
  EXPECT_TRUE(eventually([&] { return get(server.port(), "/stats.json?seconds=0.01").status == 200; }));
  EXPECT_EQ(with_news(waiting), 0);
}

TEST(Crowd, RepliesPastTheCapGet503UnlessAStalledOneMakesWay) {
  const Server server = serve(with_large_scrape(20));
  // On a loaded machine the first reader may pass for a stalled one, so the scene is played until it does not.
  std::optional<Client> reader;
  ASSERT_TRUE(eventually([&] {
    reader.emplace(server.port()).send(request_for("/metrics"));
    reader->receive();
    Client second(server.port());
    second.send(request_for("/metrics"));
    while (!second.has_news(10) && reader->receive()) continue;
    return second.reply().status == 503;
  }));
  EXPECT_EQ(get(server.port(), "/stats").status, 200);

  const Stopwatch::time_point stalled = Stopwatch::now();
  ASSERT_TRUE(eventually([&] { return Stopwatch::now() - stalled > std::chrono::seconds(2); }));
  EXPECT_EQ(get(server.port(), "/metrics").status, 200);
  EXPECT_EQ(reader->reply().status, 0);
}

TEST(Crowd, AScrapeMayExceedTheCapAndDisplacesAReportThatIsBeingRead) {
  const Server server = serve(with_large_scrape(33));
  const observatory::Family<observatory::Gauge> rows("rows", "", {"name"});
  for (int i = 0; i < 6000; ++i) rows.with({std::string(240, 'x') + std::to_string(i)}).set(1);
  Client report(server.port());
  report.send(request_for("/stats.json"));
  ASSERT_TRUE(report.receive());
  for (int i = 0; i < 6000; ++i) rows.remove({std::string(240, 'x') + std::to_string(i)});
  const std::jthread reader([&](const std::stop_token& stop) {
    while (!stop.stop_requested() && report.receive()) std::this_thread::sleep_for(std::chrono::milliseconds(200));
  });
  EXPECT_GT(get(server.port(), "/metrics").body.size(), 33U << 20U);
}

TEST(Crowd, ADisconnectAtAnyMomentIsHarmless) {
  const Server server = serve(with_large_scrape(1));
  const std::size_t before = open_descriptors();
  for (int i = 0; i < 12; ++i) {
    Client client(server.port());
    client.send(i % 3 == 0 ? "GET /" : request_for("/metrics"));
    if (i % 3 == 1) client.receive();
    if (i % 2 == 0) client.abort_on_close();
  }
  EXPECT_EQ(get(server.port(), "/metrics").status, 200);
  EXPECT_TRUE(eventually([&] { return open_descriptors() == before; }));
}

// One test, so that the deadlines run side by side.
TEST(Crowd, EveryWaitHasADeadline) {
  const Server server = serve(with_large_scrape(2));
  const std::size_t before = open_descriptors();
  Client deaf(server.port());
  deaf.send(request_for("/metrics"));
  ASSERT_TRUE(deaf.has_news(60000));

  Client slow;
  const int tiny = 2048;
  ::setsockopt(slow.socket(), SOL_SOCKET, SO_RCVBUF, &tiny, sizeof tiny);
  slow.connect(server.port());
  slow.send(request_for("/metrics"));
  ASSERT_TRUE(slow.has_news(60000));
  const std::jthread slow_reader([&](const std::stop_token& stop) {
    for (std::array<char, 400> bytes; !stop.stop_requested(); ::recv(slow.socket(), bytes.data(), bytes.size(), 0)) {
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
    }
  });

  const StuckGauge gauge;
  const Stopwatch::time_point start = Stopwatch::now();
  Client stuck(server.port());
  Client silent(server.port());
  Client dripping(server.port());
  stuck.send(request_for("/metrics"));
  dripping.send("GET /");
  while (!dripping.has_news(100)) dripping.send("a");
  EXPECT_GE(Stopwatch::now() - start, std::chrono::seconds(5));
  EXPECT_EQ(dripping.reply().status, 408);
  EXPECT_EQ(silent.reply().status, 408);
  EXPECT_EQ(get(server.port(), "/stats").status, 200);

  const Reply given_up = stuck.reply();
  EXPECT_EQ(given_up.status, 503);
  EXPECT_THAT(given_up.body, HasSubstr("CallbackGauge"));
  // The five clients' own ends, and the server's end of the slow reader alone.
  EXPECT_TRUE(eventually([&] { return open_descriptors() == before + 6; }));
  EXPECT_EQ(deaf.reply().status, 0);
}

}  // namespace
