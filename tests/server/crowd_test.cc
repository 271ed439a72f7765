// Many clients, slow clients and stuck callbacks: the caps, the deadlines, and a scrape that still gets through.
#include <netinet/tcp.h>

#include <algorithm>

#include "fixtures.h"

namespace {

/// Whether the server's end of the connection has had all it sent acknowledged, and has been told to send no more.
bool is_probing_full_window(const Client& client) {
  sockaddr_in own{};
  socklen_t size = sizeof own;
  ::getsockname(client.socket(), reinterpret_cast<sockaddr*>(&own), &size);
  for (const std::string& number : folder_entries("/proc/self/fd")) {
    sockaddr_in peer{};
    size = sizeof peer;
    ::getpeername(std::stoi(number), reinterpret_cast<sockaddr*>(&peer), &size);
    if (peer.sin_family != AF_INET || peer.sin_port != own.sin_port) continue;
    tcp_info info{};
    size = sizeof info;
    ::getsockopt(std::stoi(number), IPPROTO_TCP, TCP_INFO, &info, &size);
    return info.tcpi_unacked == 0 && info.tcpi_backoff > 0;
  }
  return false;
}

/// No deadline passes unless a test says so, however slow the machine.
class Crowd : public testing::Test {
 protected:
  /// Returns when a reply that `client` does not read has made its last progress, as of the current time. The kernel
  /// goes on filling the client's buffer by timers of its own, which no test can move.
  void await_stall(const Client& client, int port) {
    ASSERT_TRUE(eventually([&] { return is_probing_full_window(client); }));
    time_.advance(port, 250ms);  // To the server's next look at the kernel's buffer.
  }

  ManualDeadlines time_;
};

void add_clients(std::list<Client>& clients, int count, int port, const std::string& bytes) {
  for (int i = 0; i < count; ++i) ASSERT_TRUE(clients.emplace_back(port).send(bytes));
}

std::ptrdiff_t with_news(const std::list<Client>& clients) {
  return std::count_if(clients.begin(), clients.end(), [](const Client& client) { return client.has_news(); });
}

TEST_F(Crowd, AScrapeIsAnsweredWhileEveryoneElseStillWaits) {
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

TEST_F(Crowd, AScrapeDoesNotQueueBehindReports) {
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

TEST_F(Crowd, ConnectionsPastTheCapGet503) {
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

TEST_F(Crowd, SilentConnectionsLockNobodyOut) {
  const Server server = serve(local());
  std::list<Client> silent;
  add_clients(silent, 300, server.port(), "");
  EXPECT_EQ(get(server.port(), "/metrics").status, 200);
  EXPECT_EQ(with_news(silent), 300 + 1 - 256);
  EXPECT_EQ(silent.front().reply().status, 503);
}

TEST_F(Crowd, TheLongestIdleConnectionMakesWayAtTheCap) {
  const Server server = serve(local());
  std::list<Client> idle;
  for (int i = 0; i < 256; ++i) ASSERT_EQ(idle.emplace_back(server.port()).ask(request_for("/")).status, 302);
  EXPECT_EQ(get(server.port(), "/metrics").status, 200);
  EXPECT_TRUE(idle.front().ends());
  EXPECT_EQ(with_news(idle), 1);
}

TEST_F(Crowd, WindowsPastTheCapGet503UntilOneHangsUp) {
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
  time_.advance(server.port(), 0s);
  Client admitted(server.port());
  admitted.send(request_for("/stats.json?seconds=0.01"));
  EXPECT_TRUE(eventually([&] {
    time_.advance(server.port(), 1ms);
    return admitted.has_news();
  }));
  EXPECT_EQ(admitted.reply().status, 200);
  EXPECT_EQ(with_news(waiting), 0);
}

TEST_F(Crowd, RepliesPastTheCapGet503UnlessAStalledOneMakesWay) {
  const Server server = serve(with_large_scrape(20));
  Client reader(server.port());
  reader.send(request_for("/metrics"));
  ASSERT_TRUE(reader.receive());
  EXPECT_EQ(get(server.port(), "/metrics").status, 503);
  EXPECT_EQ(get(server.port(), "/stats").status, 200);

  await_stall(reader, server.port());
  time_.advance(server.port(), 1s - 1ns);
  EXPECT_EQ(get(server.port(), "/metrics").status, 503);
  time_.advance(server.port(), 1ns);
  EXPECT_EQ(get(server.port(), "/metrics").status, 200);
  EXPECT_EQ(reader.reply().status, 0);
}

TEST_F(Crowd, AScrapeMayExceedTheCapAndDisplacesAReportThatIsBeingRead) {
  const Server server = serve(with_large_scrape(33));
  const observatory::Family<observatory::Gauge> rows("rows", "", {"name"});
  for (int i = 0; i < 6000; ++i) rows.with({std::string(240, 'x') + std::to_string(i)}).set(1);
  Client report(server.port());
  report.send(request_for("/stats.json"));
  ASSERT_TRUE(report.receive());
  for (int i = 0; i < 6000; ++i) rows.remove({std::string(240, 'x') + std::to_string(i)});
  EXPECT_GT(get(server.port(), "/metrics").body.size(), 33U << 20U);
  EXPECT_EQ(report.reply().status, 0);
}

TEST_F(Crowd, ADisconnectAtAnyMomentIsHarmless) {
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

TEST_F(Crowd, AHeadHasFiveSecondsHoweverItDrips) {
  const Server server = serve(local());
  Client silent(server.port());
  Client dripping(server.port());
  dripping.send("GET /");
  for (int i = 0; i < 5; ++i) {
    dripping.send("a");
    time_.advance(server.port(), i == 0 ? 1s - 1ns : 1s);
  }
  EXPECT_FALSE(dripping.has_news() || silent.has_news());
  time_.advance(server.port(), 1ns);
  EXPECT_EQ(dripping.reply().status, 408);
  EXPECT_EQ(silent.reply().status, 408);
}

TEST_F(Crowd, AnIdleConnectionIsClosedAfter65Seconds) {
  const Server server = serve(local());
  Client idle(server.port());
  ASSERT_EQ(idle.ask(request_for("/")).status, 302);
  time_.advance(server.port(), 65s - 1ns);
  EXPECT_FALSE(idle.has_news());
  time_.advance(server.port(), 1ns);
  EXPECT_TRUE(idle.ends());
}

TEST_F(Crowd, AReplyThatIsNotReadyInTenSecondsGets503) {
  const Server server = serve(local());
  const std::size_t before = open_descriptors();
  const StuckGauge gauge;  // Two jumps of the clock count as pauses, and not towards giving up on it.
  Client stuck(server.port());
  stuck.send(request_for("/metrics"));
  ASSERT_TRUE(eventually([&] { return gauge.calls() > 0; }));
  time_.advance(server.port(), 10s - 1ns);
  EXPECT_FALSE(stuck.has_news());
  EXPECT_EQ(get(server.port(), "/stats").status, 200);
  time_.advance(server.port(), 1ns);
  const Reply given_up = stuck.reply();
  EXPECT_EQ(given_up.status, 503);
  EXPECT_THAT(given_up.body, HasSubstr("10 s"));
  time_.advance(server.port(), 1s);
  EXPECT_TRUE(eventually([&] { return open_descriptors() == before + 1; }));  // The client's own end.
}

TEST_F(Crowd, AReplyIsDroppedAfterTenSecondsWithoutProgress) {
  const Server server = serve(with_large_scrape(2));
  const std::size_t before = open_descriptors();
  Client deaf(server.port());
  deaf.send(request_for("/metrics"));
  await_stall(deaf, server.port());

  // It frees too little of the kernel's buffer for poll() to report.
  Client slow;
  const int tiny = 2048;
  ::setsockopt(slow.socket(), SOL_SOCKET, SO_RCVBUF, &tiny, sizeof tiny);
  slow.connect(server.port());
  slow.send(request_for("/metrics"));
  const auto read_slowly_for = [&](int seconds) {
    for (int i = 0; i < seconds; ++i) {
      ASSERT_TRUE(slow.receive());
      time_.advance(server.port(), 1s);
    }
  };

  read_slowly_for(9);
  EXPECT_EQ(open_descriptors(), before + 4);
  read_slowly_for(1);
  // The clients' own ends, and the server's end of the slow reader alone.
  EXPECT_EQ(open_descriptors(), before + 3);
  EXPECT_EQ(deaf.reply().status, 0);
  read_slowly_for(5);
  EXPECT_EQ(open_descriptors(), before + 3);
}

// The other tests' round trips wake the I/O loop, so this one shows that a deadline does too.
TEST(RealTime, AWindowEndsByItselfAndNotEarly) {
  const Server server = serve(local());
  const Stopwatch::time_point start = Stopwatch::now();
  EXPECT_EQ(get(server.port(), "/stats.txt?seconds=0.02").status, 200);
  const Stopwatch::time_point served = Stopwatch::now();
  EXPECT_EQ(handle({.target = "/stats.txt?seconds=0.02"}, local()).status, 200);
  EXPECT_GE(served - start, 20ms);
  EXPECT_GE(Stopwatch::now() - served, 20ms);
}

}  // namespace
