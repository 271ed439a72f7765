// Where the server listens, and whom it lets in.
#include <cstdlib>

#include "fixtures.h"

namespace {

int status_for_host(int port, const std::string& host, const std::string& headers = "") {
  return Client(port).ask("GET /stats HTTP/1.1\r\nHost: " + host + "\r\n" + headers + "\r\n").status;
}

TEST(Access, EveryRouteWantsTheToken) {
  const Server server = serve({.host = "127.0.0.1", .port = 0, .token = "s3:c%41t"});
  for (const char* target : {"/", "/stats", "/stats.json", "/stats.txt", "/stats.pprof", "/metrics", "/absent",
                             "/stats/internal/timeline?since=0", "/stats/internal/assets/main.js"}) {
    const Reply refused = get(server.port(), target);
    EXPECT_EQ(refused.status, 401) << target;
    EXPECT_THAT(refused.header("WWW-Authenticate"), testing::StartsWith("Basic "));
    EXPECT_NE(get(server.port(), target, "Authorization: Bearer s3:c%41t\r\n").status, 401) << target;
  }
  // The Basic ones are "me:s3:c%41t" and ":s3:c%41t", then "s3:c%41t:" and "me:".
  for (const std::string right : {"bearer  s3:c%41t", "Basic bWU6czM6YyU0MXQ=", "BASIC OnMzOmMlNDF0"}) {
    EXPECT_EQ(status_for_host(server.port(), "any.test", "Authorization: " + right + "\r\n"), 200) << right;
  }
  for (const std::string wrong : {"Bearer", "Bearer s3:c%41", "Bearer s3:c%41ts3:c%41t", "Bearer s3:cAt", "s3:c%41t",
                                  "Digest s3:c%41t", "Basic s3:c%41t", "Basic czM6YyU0MXQ6", "Basic bWU6"}) {
    EXPECT_EQ(status_for_host(server.port(), "localhost", "Authorization: " + wrong + "\r\n"), 401) << wrong;
  }
}

TEST(Access, AForeignHostIsRefusedUnlessListed) {
  ServerOptions options = local();
  options.allowed_hosts = {"Stats.test", "proxy.test:443", "fd00::1"};
  const Server server = serve(options);
  for (const char* host : {"localhost", "LOCALHOST:80", "app.localhost", "127.0.0.1:1", "127.9.9.9", "[::1]:80",
                           "stats.test:8443", "proxy.test", "[fd00::1]"}) {
    EXPECT_EQ(status_for_host(server.port(), host), 200) << host;
  }
  for (const char* host : {"other.test", "localhost.other.test", "127.0.0.1.other.test", "notlocalhost", ":80",
                           "localhost@other.test", "localhost:80@other.test", "a.stats.test", "[::1"}) {
    EXPECT_EQ(status_for_host(server.port(), host), 403) << host;
  }
  EXPECT_EQ(get(server.port(), "http://other.test/stats").status, 403);
}

TEST(Access, AnotherSitesPageCanOnlyLinkToThePage) {
  const Server server = serve(local());
  const auto status = [&](const std::string& target, const std::string& site, const std::string& mode) {
    return get(server.port(), target, "Sec-Fetch-Site: " + site + "\r\nSec-Fetch-Mode: " + mode + "\r\n").status;
  };
  for (const char* target : {"/stats.trace", "/stats.json", "/metrics", "/healthz", "/stats/internal/timeline"}) {
    EXPECT_EQ(status(target, "cross-site", "no-cors"), 403) << target;
    EXPECT_EQ(status(target, "cross-site", "navigate"), 403) << target;
    EXPECT_EQ(status(target, "same-site", "cors"), 403) << target;
    EXPECT_EQ(status(target, "same-site", "navigate"), 200) << target;
    EXPECT_EQ(status(target, "same-origin", "cors"), 200) << target;
    EXPECT_EQ(status(target, "none", "navigate"), 200) << target;
  }
  EXPECT_EQ(status("/stats?from=mail", "cross-site", "navigate"), 200);
  EXPECT_EQ(status("/", "cross-site", "navigate"), 302);
  EXPECT_EQ(status("/stats", "cross-site", "no-cors"), 403);
  EXPECT_EQ(handle({.target = "/stats.json", .sec_fetch_site = "cross-site"}, local()).status, 403);
}

TEST(Access, TheHealthCheckNeedsNothingAndTellsNothing) {
  const Server guarded = serve({.host = "127.0.0.1", .port = 0, .token = "secret"});
  const Server open = serve(local());
  for (const int port : {guarded.port(), open.port()}) {
    Client client(port);
    const Reply reply = client.ask("GET /healthz?any=% HTTP/1.1\r\nHost: 10.0.0.7\r\n\r\n");
    EXPECT_EQ(reply.status, 200);
    EXPECT_EQ(reply.body, "ok\n");
    EXPECT_TRUE(client.ends());
  }
  EXPECT_EQ(get(guarded.port(), "/healthz/../metrics").status, 401);
  EXPECT_EQ(handle({.target = "/healthz"}, {.token = "secret"}).body, "ok\n");
}

TEST(Access, TheEnvironmentListsHostsIfTheProgramListsNone) {
  ::setenv("OBSERVATORY_ALLOWED_HOSTS", "app, App.test:443,,fd00::1", 1);
  const Server server = serve(local());
  for (const char* host : {"app", "app.test", "[fd00::1]"})
    EXPECT_EQ(status_for_host(server.port(), host), 200) << host;
  EXPECT_EQ(status_for_host(server.port(), "other.test"), 403);
  EXPECT_EQ(handle({.target = "/stats", .host = "app"}, local()).status, 200);
  EXPECT_EQ(handle({.target = "/stats", .host = "app"}, {.token = "", .allowed_hosts = {"own"}}).status, 403);
  for (const std::string bad : {"https://app", "a b", "*", ":80"}) {
    ::setenv("OBSERVATORY_ALLOWED_HOSTS", ("app," + bad).c_str(), 1);
    EXPECT_THAT(serve(local()).error(), HasSubstr("OBSERVATORY_ALLOWED_HOSTS has \"" + bad + '"'));
  }
}

TEST(Access, HandleAppliesTheSameRules) {
  EXPECT_EQ(handle({.target = "/stats", .host = "other.test"}, {.token = ""}).status, 403);
  EXPECT_EQ(handle({.target = "/stats", .host = "other.test"}, {.token = "", .allow_anonymous = true}).status, 200);
  ::setenv("OBSERVATORY_TOKEN", "secret", 1);
  EXPECT_EQ(handle({.target = "/stats"}).status, 401);
  EXPECT_EQ(handle({.target = "/stats", .authorization = "Bearer secret"}).status, 200);
}

TEST(Options, TheEnvironmentFillsOnlyWhatIsUnset) {
  ::setenv("OBSERVATORY_ADDR", "127.0.0.2:0", 1);
  ::setenv("OBSERVATORY_TOKEN", "outer", 1);
  EXPECT_THAT(serve().url(), testing::StartsWith("http://127.0.0.2:"));
  const Server guarded = serve({.host = "127.0.0.1"});
  EXPECT_EQ(get(guarded.port(), "/stats").status, 401);
  EXPECT_EQ(get(guarded.port(), "/stats", "Authorization: Bearer outer\r\n").status, 200);

  ::setenv("OBSERVATORY_ADDR", (':' + std::to_string(guarded.port())).c_str(), 1);
  EXPECT_THAT(serve().error(), HasSubstr("127.0.0.1:" + std::to_string(guarded.port()) + ": the port is already"));
  const Server open = serve({.port = 0, .token = ""});
  EXPECT_EQ(get(open.port(), "/stats").status, 200);
}

TEST(Options, ABadOneIsAnErrorThatNamesIt) {
  for (const char* address : {"9464", "localhost", "localhost:", "localhost:65536", "::1:80", "http://localhost:80"}) {
    ::setenv("OBSERVATORY_ADDR", address, 1);
    EXPECT_THAT(serve().error(), HasSubstr(std::string("OBSERVATORY_ADDR is \"") + address));
  }
  EXPECT_TRUE(serve(local()));
  EXPECT_THAT(serve({.host = "127.0.0.1", .port = 65536}).error(), HasSubstr("65536"));
  EXPECT_THAT(serve({.host = "127.0.0.1", .port = -1}).error(), HasSubstr("-1"));
  EXPECT_THAT(serve({.host = "localhost:80", .port = 0}).error(), HasSubstr("without a port"));
  const Server failed = serve({.host = "127.0.0.1", .port = 0, .token = "from a file\n"});
  EXPECT_THAT(failed.error(), testing::AllOf(HasSubstr("line end"), Not(HasSubstr("from a file"))));
  EXPECT_FALSE(failed);
  EXPECT_EQ(failed.port(), 0);
  EXPECT_EQ(failed.url(), "");
}

TEST(Options, LocalhostIsIpv4) {
  const Server server = serve({.host = "localhost", .port = 0});
  EXPECT_EQ(server.url(), "http://127.0.0.1:" + std::to_string(server.port()) + "/stats");
}

TEST(Options, Ipv6Works) {
  if (!contains(line_of("/proc/net/if_inet6", std::string(31, '0') + '1'), "lo")) GTEST_SKIP() << "No IPv6 loopback";
  for (const char* host : {"::1", "[::1]"}) {
    const Server server = serve({.host = host, .port = 0, .token = ""});
    EXPECT_EQ(server.url(), "http://[::1]:" + std::to_string(server.port()) + "/stats");
    EXPECT_EQ(Client(server.port(), AF_INET6).ask("GET /metrics HTTP/1.1\r\nHost: [::1]\r\n\r\n").status, 200);
  }
}

}  // namespace
