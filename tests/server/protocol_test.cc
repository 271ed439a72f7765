// One client at a time, well-behaved or not.
#include <netinet/tcp.h>

#include "fixtures.h"

namespace {

class Protocol : public testing::Test {
 protected:
  ManualDeadlines time_;
  Server server_ = serve(local());
  int port_ = server_.port();
};

TEST_F(Protocol, WhatIsNotAPlainGetIsRefusedWithoutWaitingForTheRest) {
  const std::string start = "GET /metrics HTTP/1.1\r\nHost: localhost\r\n";
  std::string many_headers = start;
  while (many_headers.size() < 20000) many_headers += "A: b\r\n";
  const std::map<std::string, int> cases{{"POST /metrics HTTP/1.1\r\n", 405},
                                         {"OPTIONS * HTTP/1.1\r\n", 405},
                                         {"get /metrics HTTP/1.1\r\n", 405},
                                         {start + "Content-Length: 1\r\n", 413},
                                         {start + "content-length: 99999999999999999999999\r\n", 413},
                                         {start + "Content-Length: -0\r\n", 413},
                                         {start + "Transfer-Encoding: chunked\r\n", 413},
                                         {start + "Transfer-Encoding : chunked\r\n", 400},
                                         {start + " folded\r\n", 400},
                                         {start + "A: b\rContent-Length: 5\r\n", 400},
                                         {start + "Host: localhost\r\n", 400},
                                         {"GET /metrics HTTP/1.1\r\n\r\n", 400},
                                         {"GET /metrics\r\n", 400},
                                         {"GET  /metrics HTTP/1.1\r\n", 400},
                                         {"PROPFIND /metrics HTTP/1.1\r\n", 405},
                                         {start + "Authorization: a\r\nAuthorization: b\r\n", 400},
                                         {"GET metrics HTTP/1.1\r\n", 400},
                                         {"GET /\x1b HTTP/1.1\r\n", 400},
                                         {"PRI * HTTP/2.0\r\n", 400},
                                         {"\x16\x03\x01", 400},
                                         {"GET /" + std::string(20000, 'a'), 414},
                                         {start + "A: " + std::string(20000, 'a'), 431},
                                         {many_headers, 431}};
  for (const auto& [bytes, status] : cases) {
    Client client(port_);
    const Reply reply = client.ask(bytes);
    EXPECT_EQ(reply.status, status) << bytes.substr(0, 80);
    EXPECT_THAT(reply.body, testing::EndsWith(".\n"));
    EXPECT_EQ(reply.header("Connection"), "close");
    EXPECT_TRUE(client.ends());
  }
}

TEST_F(Protocol, AHeadMayHaveExactly16KiB) {
  const std::size_t spare = 16384 - request_for("/stats", "A: \r\n").size();
  EXPECT_EQ(get(port_, "/stats", "A: " + std::string(spare, 'a') + "\r\n").status, 200);
  EXPECT_EQ(get(port_, "/stats", "A: " + std::string(spare + 1, 'a') + "\r\n").status, 431);
}

TEST_F(Protocol, AnEndlessBodyIsCutOff) {
  Client client(port_);
  client.send(request_for("/metrics", "Transfer-Encoding: chunked\r\n"));
  const std::string chunk = "10000\r\n" + std::string(0x10000, 'a') + "\r\n";
  EXPECT_EQ(client.reply().status, 413);
  EXPECT_TRUE(client.send(chunk));
  time_.advance(port_, 1s);
  EXPECT_TRUE(eventually([&] { return !client.send(chunk); }));
}

TEST_F(Protocol, HeadersThatTheRoutesDoNotReadAreIgnored) {
  const std::string page = get(port_, "/stats").body;
  std::string ranges = "Range: bytes=0-1";
  while (ranges.size() < 16000) ranges += ",0-1";
  for (const std::string header :
       {ranges.c_str(), "Range: bytes=5-1", "Range: bytes=0-0", "Range: x", "Expect: 100-continue", "Accept: ;;q=x",
        "Content-Length: 0", "Connection: Upgrade\r\nUpgrade: websocket", "Origin: http://other.test"}) {
    const Reply reply = get(port_, "/stats", header + "\r\n");
    EXPECT_EQ(reply.status, 200) << header.substr(0, 40);
    EXPECT_EQ(reply.body, page);
    EXPECT_THAT(reply.head, Not(HasSubstr("Access-Control")));
  }
}

TEST_F(Protocol, WhatHttplibWouldAlterOrRejectArrivesAsItWasSent) {
  EXPECT_THAT(get(port_, "/stats#top").body, HasSubstr("Nothing is at \"/stats#top\""));
  EXPECT_THAT(get(port_, "/stats.txt?format=a?b").body, HasSubstr("not \"a?b\""));
  EXPECT_EQ(get(port_, "/stats.txt?_=" + std::string(16000, 'a')).status, 200);
  EXPECT_EQ(Client(port_).ask("GET /stats HTTP/1.1\r\nHost: %6cocalhost\r\n\r\n").status, 403);
  EXPECT_EQ(Client(port_).ask("GET /stats HTTP/1.1\r\nHost:\r\n\r\n").status, 200);
  EXPECT_EQ(get(port_, "/stats", "Content-Length: 0\r\nContent-Length: 00\r\n").status, 200);

  std::string many_headers;
  for (int i = 0; i < 200; ++i) many_headers += "A: b\r\n";
  EXPECT_EQ(get(port_, "/stats", many_headers + "Accept-Encoding: gzip\r\n").header("Content-Encoding"), "gzip");
}

TEST_F(Protocol, HeadGivesTheHeadersOfGetAndNoBody) {
  Client client(port_);
  client.send("HEAD /stats HTTP/1.1\r\nHost: localhost\r\n\r\n");
  const Reply head = client.reply(false);
  EXPECT_EQ(head.status, 200);
  EXPECT_EQ(client.ask(request_for("/stats")).head, head.head);
}

TEST_F(Protocol, ARefusedHeadHasNoBodyEither) {
  Client client(port_);
  client.send("HEAD /stats HTTP/1.1\r\nContent-Length: 1\r\n");
  EXPECT_EQ(client.reply(false).status, 413);
  EXPECT_TRUE(client.ends());
}

TEST_F(Protocol, TheTargetMayBeAWholeUrl) {
  EXPECT_EQ(get(port_, "http://localhost:80/stats.txt?format=flat").status, 200);
  EXPECT_EQ(get(port_, "http://localhost?x=1").status, 302);
  EXPECT_EQ(get(port_, "HTTP://localhost").status, 302);
}

TEST_F(Protocol, PipelinedRequestsAreAnsweredInOrder) {
  Client client(port_);
  client.send(request_for("/stats.json?seconds=0.01") + request_for("/") + "\r\n" + request_for("/metrics") +
              request_for("/stats", "Connection: TE, Close\r\n") + request_for("/stats"));
  ASSERT_TRUE(eventually([&] {
    time_.advance(port_, 10ms);
    return client.has_news();
  }));
  EXPECT_EQ(client.reply().header("Content-Type"), "application/json");
  EXPECT_EQ(client.reply().status, 302);
  EXPECT_THAT(client.reply().body, HasSubstr("# TYPE"));
  EXPECT_THAT(client.reply().body, HasSubstr("<html"));
  EXPECT_TRUE(client.ends());
}

TEST_F(Protocol, ARequestTypedIntoNetcatWorks) {
  Client client(port_);
  for (const char c : std::string("GET /metrics HTTP/1.0\n\n")) client.send({&c, 1});
  ::shutdown(client.socket(), SHUT_WR);
  EXPECT_EQ(client.reply().status, 200);
  EXPECT_TRUE(client.ends());
}

// The stall is Nagle's algorithm meeting a delayed ACK. Load cannot fake its absence, so this looks at the cause.
TEST_F(Protocol, AReusedConnectionHasNagleOff) {
  Client client(port_);
  for (int i = 0; i < 150; ++i) ASSERT_EQ(client.ask(request_for("/stats.txt")).status, 200);
  int sockets_without_delay = 0;
  for (const std::string& number : folder_entries("/proc/self/fd")) {
    int on = 0;
    socklen_t size = sizeof on;
    ::getsockopt(std::stoi(number), IPPROTO_TCP, TCP_NODELAY, &on, &size);
    sockets_without_delay += on;
  }
  EXPECT_EQ(sockets_without_delay, 1);
}

}  // namespace
