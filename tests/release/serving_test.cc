// The released server and its Prometheus options. Add to this file; change nothing in it.
#include <arpa/inet.h>
#include <observatory/prometheus.h>
#include <prometheus/counter.h>
#include <prometheus/registry.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "release.h"

namespace release {
namespace {

/// The whole reply of a server on loopback.
std::string fetch(const obs::Server& server, const std::string& target, const std::string& headers) {
  const int client = socket(AF_INET, SOCK_STREAM, 0);
  const sockaddr_in address{AF_INET, htons(static_cast<std::uint16_t>(server.port())), {htonl(INADDR_LOOPBACK)}, {}};
  const std::string request = "GET " + target + " HTTP/1.1\r\nConnection: close\r\n" + headers + "\r\n\r\n";
  std::string reply;
  if (connect(client, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
      send(client, request.data(), request.size(), MSG_NOSIGNAL) > 0) {
    std::array<char, 4096> buffer{};
    for (ssize_t size = 0; (size = read(client, buffer.data(), buffer.size())) > 0;) reply.append(buffer.data(), size);
  }
  close(client);
  return reply;
}

TEST(ReleasedServer, StartsMovesAndStops) {
  obs::Server server;
  EXPECT_FALSE(server);
  server = obs::serve({.host = "127.0.0.1", .port = 0, .allowed_hosts = {"proxy.test"}, .history_bytes = 0});
  obs::Server moved(std::move(server));
  ASSERT_TRUE(moved) << moved.error();
  EXPECT_EQ(moved.url(), "http://127.0.0.1:" + std::to_string(moved.port()) + "/stats");
  EXPECT_THAT(fetch(moved, "/metrics", "Host: proxy.test"), StartsWith("HTTP/1.1 200"));
  EXPECT_THAT(fetch(moved, "/metrics", "Host: other.test"), StartsWith("HTTP/1.1 403"));
  const obs::Server second = obs::serve({.port = moved.port()});
  EXPECT_FALSE(second);
  EXPECT_NE(second.error(), "");
  moved.stop();
  EXPECT_FALSE(moved);
}

TEST(ReleasedServer, OptionsKeepTheirOrderAndDefaults) {
  static_assert(std::is_same_v<decltype(obs::serve()), obs::Server>);
  const obs::ServerOptions plain;
  EXPECT_FALSE(plain.host || plain.port || plain.token || plain.allow_anonymous);
  EXPECT_EQ(plain.history_bytes, 16U << 20U);
  EXPECT_EQ(plain.prometheus.max_paths, 1000U);
  EXPECT_TRUE(plain.prometheus.process_metrics);
  const obs::ServerOptions given{"127.0.0.1", 0, "secret", false, {}, 1U << 20U, {"app", {{"a", "b"}}, 5, {}, false}};
  const obs::Server server = obs::serve(given);
  EXPECT_THAT(fetch(server, "/metrics", "Host: localhost"), StartsWith("HTTP/1.1 401"));
  EXPECT_THAT(fetch(server, "/metrics", "Host: localhost\r\nAuthorization: Bearer secret"), HasSubstr("a=\"b\""));
}

TEST(ReleasedServer, HandlesARequestWithoutAPort) {
  const obs::Response response =
      obs::handle(obs::Request{"GET", "/stats", "localhost", "Bearer secret", "gzip"}, {.token = "secret"});
  EXPECT_EQ(response.status, 200);
  EXPECT_THAT(response.content_type, StartsWith("text/html"));
  EXPECT_THAT(response.headers, Contains(::testing::Pair("Content-Encoding", "gzip")));
  EXPECT_THAT(response.body, StartsWith("\x1f\x8b"));
  const obs::Request foreign{
      .method = "HEAD", .target = "/stats", .host = "other.test", .authorization = "", .accept_encoding = ""};
  EXPECT_EQ(obs::handle(foreign).status, 403);
  EXPECT_EQ(obs::handle(foreign, {.allow_anonymous = true}).status, 200);
  EXPECT_EQ(obs::handle({.method = "POST", .target = "/stats", .host = "localhost"}).status, 405);
}

TEST_F(Released, PrometheusOptionsShapeTheExport) {
  call("first", 1s);
  call("second", 2s);
  OBS_COUNT("jobs", 3);
  const auto registry = std::make_shared<prometheus::Registry>();
  prometheus::BuildCounter().Name("theirs_total").Help("Help").Register(*registry).Add({}).Increment(4);
  const obs::PrometheusOptions options{.prefix = "app",
                                       .labels = {{"region", "eu"}},
                                       .max_paths = 1,
                                       .collectables = {registry},
                                       .process_metrics = false};
  const std::string text = get("/metrics", {.prometheus = options}).body;
  EXPECT_THAT(text, HasSubstr("\napp_jobs_total{region=\"eu\"} 3\n"));
  EXPECT_THAT(text, HasSubstr("\ntheirs_total{region=\"eu\"} 4\n"));
  EXPECT_THAT(text, HasSubstr("_self_seconds_total{phase=\"second\",path=\"(overflow)\",region=\"eu\"} 2\n"));
  EXPECT_THAT(text, Not(HasSubstr("process_cpu")));

  const std::shared_ptr<prometheus::Collectable> ours = obs::make_collectable(options);
  EXPECT_THAT(ours->Collect(), Contains(::testing::Field(&prometheus::MetricFamily::name, "app_jobs_total")));
  EXPECT_THAT(obs::make_collectable()->Collect(),
              Contains(::testing::Field(&prometheus::MetricFamily::name, "jobs_total")));
}

}  // namespace
}  // namespace release
