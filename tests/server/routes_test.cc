// What each route says. These go through handle(), which serve() shares its routes with.
#include <zlib.h>

#include <ctime>
#include <stdexcept>

#include "fixtures.h"

namespace {

using std::chrono::microseconds;

std::string body_of(const std::string& target) {
  const observatory::Response response = handle({.target = target}, {.token = "", .allow_anonymous = true});
  EXPECT_EQ(response.status, 200) << target << ": " << response.body;
  return response.body;
}

std::string header_of(const observatory::Response& response, const std::string& name) {
  for (const auto& [key, value] : response.headers) {
    if (key == name) return value;
  }
  return "";
}

std::string gunzipped(std::string packed) {
  std::string text(1 << 20, '\0');
  z_stream stream{};
  inflateInit2(&stream, MAX_WBITS + 16);
  stream.next_in = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_in = packed.size();
  stream.next_out = reinterpret_cast<Bytef*>(text.data());
  stream.avail_out = text.size();
  EXPECT_EQ(inflate(&stream, Z_FINISH), Z_STREAM_END);
  text.resize(stream.total_out);
  inflateEnd(&stream);
  return text;
}

class Routes : public testing::Test {
 protected:
  void SetUp() override {
    OBS_PHASE("compile");
    clock_.advance(microseconds(10));
    spend("parse", 20);
    spend("emit code", 30);
    OBS_COUNT("tokens", 7);
  }

  void spend(const char* name, int us) {
    const observatory::Phase phase(name);
    clock_.advance(microseconds(us));
  }

  observatory::testing::ManualClock clock_;
};

TEST_F(Routes, TextAndJsonAreTheLibrarysReports) {
  using observatory::Format;
  observatory::Zone zone;
  const observatory::Snapshot now = observatory::snapshot();
  const std::map<std::string, Format> formats{{"", Format::tree},
                                              {"?format=tree", Format::tree},
                                              {"?format=flat", Format::flat},
                                              {"?format=pipeline", Format::pipeline},
                                              {"?format=nvp&_=1", Format::nvp}};
  for (const auto& [query, format] : formats) EXPECT_EQ(body_of("/stats.txt" + query), report(now, zone, format));
  EXPECT_EQ(body_of("/stats.txt?format=folded"), "compile 10000\ncompile;parse 20000\ncompile;emit code 30000\n");
  EXPECT_THAT(body_of("/stats.json"), HasSubstr(R"("total_ns":60000)"));
}

TEST_F(Routes, TheTreeListsTheSlowestRuns) {
  {
    const observatory::Capture capture("query", "SELECT 1");
    clock_.advance(microseconds(40));
  }
  EXPECT_THAT(body_of("/stats.txt"), testing::ContainsRegex("\nquery +40[.0]* us +SELECT 1\n"));
}

TEST_F(Routes, EachHasItsContentTypeAndTheSafetyHeaders) {
  const std::map<std::string, std::string> types{{"/stats", "text/html; charset=utf-8"},
                                                 {"/stats/internal/assets/main.js", "text/javascript; charset=utf-8"},
                                                 {"/stats/internal/assets/style/page.css", "text/css; charset=utf-8"},
                                                 {"/stats.json", "application/json"},
                                                 {"/stats.txt", "text/plain; charset=utf-8"},
                                                 {"/stats.pprof", "application/octet-stream"},
                                                 {"/stats.trace", "application/json"},
                                                 {"/metrics", "text/plain; version=0.0.4; charset=utf-8"},
                                                 {"/<script>", "text/plain; charset=utf-8"}};
  for (const auto& [target, type] : types) {
    const observatory::Response response = handle({.target = target}, local());
    EXPECT_EQ(response.content_type, type);
    EXPECT_NE(response.body, "");
    EXPECT_EQ(header_of(response, "X-Content-Type-Options"), "nosniff");
    EXPECT_THAT(header_of(response, "Content-Security-Policy"),
                testing::AllOf(testing::StartsWith("default-src 'none';"), Not(HasSubstr("unsafe"))));
    EXPECT_EQ(header_of(response, "Access-Control-Allow-Origin"), "");
  }
  EXPECT_EQ(server_threads().size(), 0U);
}

TEST_F(Routes, FilterIsASubstringOrGlobOnEveryDump) {
  for (const std::string route : {"/stats.json", "/stats.txt", "/stats.pprof"}) {
    for (const char* filter : {"t+c", "t%20c", "e*de"}) {
      EXPECT_THAT(body_of(route + "?filter=" + filter),
                  testing::AllOf(HasSubstr("compile"), HasSubstr("emit code"), Not(HasSubstr("parse"))));
    }
    EXPECT_THAT(body_of(route + "?filter=p.rse"), Not(HasSubstr("parse")));
  }
}

TEST_F(Routes, HiddenNamesShowOnRequest) {
  spend("_private", 1);
  EXPECT_THAT(body_of("/stats.txt"), Not(HasSubstr("_private")));
  EXPECT_THAT(body_of("/stats.txt?hidden=1"), HasSubstr("_private"));
}

TEST_F(Routes, ResetSparesSinceStartAndMetrics) {
  observatory::reset();
  spend("compile", 5);
  EXPECT_EQ(body_of("/stats.txt?format=folded"), "compile 5000\n");
  EXPECT_THAT(body_of("/stats.txt?format=folded&since_start=1"), testing::StartsWith("compile 15000\n"));
  EXPECT_THAT(body_of("/metrics"), HasSubstr("\ntokens_total 7\n"));
}

TEST_F(Routes, ThreadGivesOneLiveThread) {
  pid_t ended = 0;
  std::thread([&] {
    ended = ::gettid();
    spend("elsewhere", 4);
    EXPECT_EQ(body_of("/stats.txt?format=folded&thread=" + std::to_string(ended)), "elsewhere 4000\n");
  }).join();
  const observatory::Response response = handle({.target = "/stats.json?thread=" + std::to_string(ended)}, local());
  EXPECT_EQ(response.status, 404);
  EXPECT_THAT(response.body, HasSubstr("\"thread\""));
}

TEST_F(Routes, SecondsGivesWhatHappensMeanwhileEvenAcrossAReset) {
  const ServerOptions options = with_hook([this] {
    spend("meanwhile", 30);
    observatory::reset();
  });
  const std::string target = "/stats.json?seconds=0.2";
  const auto has_one_call = HasSubstr(R"("name":"meanwhile","calls":1,"open":0,"total_ns":30000,)");
  ManualDeadlines time;
  const Server server = serve(options);
  EXPECT_THAT(handle({.target = target}, options).body, has_one_call);
  EXPECT_EQ(time.elapsed(), 200ms);

  Client client(server.port());
  client.send(request_for(target));
  ASSERT_TRUE(eventually([&] {
    time.advance(server.port(), 10ms);
    return client.has_news();
  }));
  EXPECT_THAT(client.reply().body, has_one_call);
  EXPECT_GE(time.elapsed(), 400ms);
}

TEST_F(Routes, ABadParameterIsA400ThatNamesIt) {
  const std::string long_filter = "filter=" + std::string(257, '*');
  for (const std::string query : {"seconds=0",
                                  "seconds=-1",
                                  "seconds=300.001",
                                  "seconds=nan",
                                  "seconds=inf",
                                  "seconds=1e999",
                                  "seconds=5s",
                                  "seconds=1,5",
                                  "seconds=",
                                  "seconds",
                                  "seconds=1&seconds=2",
                                  "second=5",
                                  "format=xml",
                                  "format=json",
                                  "thread=main",
                                  "thread=-1",
                                  "thread=99999999999999999999",
                                  "since_start=yes",
                                  "hidden=2",
                                  "filter=100%",
                                  "filter=%zz",
                                  "filter=%-1",
                                  long_filter.c_str()}) {
    const observatory::Response response = handle({.target = "/stats.txt?" + query}, local());
    EXPECT_EQ(response.status, 400) << query;
    EXPECT_THAT(response.body, HasSubstr('"' + query.substr(0, query.find('=')) + '"'));
  }
  EXPECT_EQ(handle({.target = "/stats.json?format=flat"}, local()).status, 400);
}

TEST_F(Routes, ABadParameterOfATraceIsA400ThatNamesIt) {
  for (const std::string target : {"/stats.trace?last=0", "/stats.trace?last=-1", "/stats.trace?last=nan",
                                   "/stats.trace?last=5s", "/stats.trace?format=flat", "/stats.json?trace=yes",
                                   "/stats.json?last=5", "/stats.txt?trace=1", "/stats.pprof?last=5"}) {
    const observatory::Response response = handle({.target = target}, local());
    const std::size_t name = target.find('?') + 1;
    EXPECT_EQ(response.status, 400) << target;
    EXPECT_THAT(response.body, HasSubstr('"' + target.substr(name, target.find('=') - name) + '"'));
  }
}

TEST_F(Routes, TheTraceNeedsTheTokenLikeTheRest) {
  ServerOptions options = local();
  options.token = "sesame";
  EXPECT_EQ(handle({.target = "/stats.trace"}, options).status, 401);
  EXPECT_THAT(body_of("/stats.trace?last=99999999999999"), testing::StartsWith(R"({"traceEvents":[)"));
}

TEST_F(Routes, SecondsMayBeAnyDecimalNumber) {
  const ManualDeadlines time;
  for (const std::string seconds : {"2", "0.5", ".25", "1.", "25e-2"}) body_of("/stats.txt?seconds=" + seconds);
  EXPECT_EQ(time.elapsed(), 4s);
}

TEST_F(Routes, MetricsIgnoresParametersThatItDoesNotKnow) {
  EXPECT_THAT(body_of("/metrics?format=prometheus&seconds=9&a=1&a=2&b=100%"), HasSubstr("\ntokens_total 7\n"));
}

TEST_F(Routes, MetricsGivesTheFamiliesAndSamplesThatAreNamed) {
  observatory::Histogram("size", "Sizes.", {2}).observe(1);
  const std::string tokens = "# HELP tokens_total tokens\n# TYPE tokens_total counter\ntokens_total 7\n";
  const std::string sizes = "# HELP size Sizes.\n# TYPE size histogram\n";
  EXPECT_EQ(body_of("/metrics?name[]=tokens_total"), tokens);
  EXPECT_EQ(body_of("/metrics?name%5B%5D=size_count&x=1&name[]=tokens_total"), tokens + sizes + "size_count 1\n");
  EXPECT_EQ(body_of("/metrics?name[]=size"),
            sizes + "size_bucket{le=\"2\"} 1\nsize_bucket{le=\"+Inf\"} 1\nsize_sum 1\nsize_count 1\n");
  EXPECT_EQ(body_of("/metrics?name[]=tokens&name[]=tokens_total_sum"), "");
  EXPECT_THAT(handle({.target = "/metrics?name[]=%"}, local()).body, HasSubstr("\"name[]\""));
}

TEST_F(Routes, EveryReplyIsDated) {
  const Server server = serve(local());
  for (const std::string& request : {request_for("/metrics"), request_for("/absent"), std::string("?\r\n")}) {
    const std::time_t before = std::time(nullptr);
    const std::string date = Client(server.port()).ask(request).header("Date");
    std::vector<std::string> possible;
    for (std::time_t second = before; second <= std::time(nullptr) + 1; ++second) {
      std::string& text = possible.emplace_back(64, '\0');
      text.resize(std::strftime(text.data(), text.size(), "%a, %d %b %Y %T GMT", std::gmtime(&second)));
    }
    EXPECT_THAT(possible, testing::Contains(date));
  }
}

TEST_F(Routes, AnUnknownPathIsA404ThatListsThem) {
  for (const char* target : {"", "/stat", "/metrics/", "/stats/internal/assets/../package.json", "/metrics%00"}) {
    const observatory::Response response = handle({.target = target}, local());
    EXPECT_EQ(response.status, 404) << target;
    for (const char* route :
         {"/stats ", "/stats.json", "/stats.txt", "/stats.pprof", "/stats.trace", "/metrics ", "/healthz "}) {
      EXPECT_THAT(response.body, HasSubstr(route));
    }
  }
}

TEST_F(Routes, RedirectsAreRelative) {
  EXPECT_EQ(handle({.target = "/"}, local()).status, 302);
  EXPECT_EQ(header_of(handle({.target = "/"}, local()), "Location"), "stats");
  EXPECT_EQ(header_of(handle({.target = "/stats/"}, local()), "Location"), "../stats");
}

TEST_F(Routes, OtherMethodsAreRefused) {
  const observatory::Response response = handle({.method = "POST", .target = "/metrics"}, local());
  EXPECT_EQ(response.status, 405);
  EXPECT_EQ(header_of(response, "Allow"), "GET, HEAD");
}

TEST_F(Routes, RepliesAreGzippedOnRequestAndOnce) {
  const Server server = serve(local());
  const std::string plain = body_of("/stats.txt");
  for (const std::string accepted : {"gzip", "br, GZIP;q=0.1", "deflate, *"}) {
    const Reply reply = get(server.port(), "/stats.txt", "Accept-Encoding: " + accepted + "\r\n");
    EXPECT_EQ(reply.header("Content-Encoding"), "gzip");
    EXPECT_EQ(gunzipped(reply.body), plain);
  }
  for (const std::string accepted : {"", "br", "gzip;q=0", "*, gzip ; q=0.000", "gzipped"}) {
    const Reply reply = get(server.port(), "/stats.txt", "Accept-Encoding: " + accepted + "\r\n");
    EXPECT_EQ(reply.header("Content-Encoding"), "");
    EXPECT_EQ(reply.body, plain);
  }
}

TEST_F(Routes, MetricsAreProtobufOnlyWithTheOptionAndForAScraperThatPrefersIt) {
  const auto is_protobuf = [](const std::string& accept, bool native = true, const char* target = "/metrics") {
    ServerOptions options = local();
    options.prometheus.native_histograms = native;
    return handle({.target = target, .accept = accept}, options)
        .content_type.starts_with("application/vnd.google.protobuf");
  };
  const std::string own = "application/vnd.google.protobuf;proto=io.prometheus.client.MetricFamily;encoding=delimited";
  EXPECT_TRUE(is_protobuf(own));
  EXPECT_TRUE(is_protobuf("text/plain;version=0.0.4;q=0.3, " + own + "; q=0.5,*/*;q=0.1"));
  EXPECT_FALSE(is_protobuf(own, false));
  EXPECT_FALSE(is_protobuf(own, true, "/metrics?name[]=tokens_total"));
  for (const std::string& accept : {std::string(), std::string("*/*"), own + ";q=0", own + ";q=0.2,text/plain;q=0.3"}) {
    EXPECT_FALSE(is_protobuf(accept)) << accept;
  }
}

TEST_F(Routes, NoExceptionTextLeaks) {
  const observatory::CallbackGauge gauge("throws", "", []() -> double { throw std::runtime_error("hunter2"); });
  const Server server = serve(with_hook([] { throw std::runtime_error("hunter2"); }));
  for (const char* target : {"/metrics", "/stats.json", "/stats.txt"}) {
    const Reply reply = get(server.port(), target);
    EXPECT_EQ(reply.status, 200);
    EXPECT_THAT(reply.head + reply.body, Not(HasSubstr("hunter2")));
  }
}

TEST(HistoryFeed, AddsStepsWithNobodyWatching) {
  std::atomic<int> steps{0};
  ServerOptions options = with_hook([&] { ++steps; });
  options.history_bytes = ServerOptions().history_bytes;
  OBS_PHASE("before_anyone_looked");
  ManualDeadlines time;
  const Server server = serve(options);
  ASSERT_TRUE(eventually([&] {
    time.advance(server.port(), 100ms);
    return steps >= 3;
  }));
  EXPECT_GE(time.elapsed(), 2s);
  EXPECT_THAT(get(server.port(), "/stats/internal/timeline?since=0").body, HasSubstr("before_anyone_looked"));
  EXPECT_EQ(get(server.port(), "/stats/internal/other").status, 404);
  std::string ids = "trends?ids=1";
  for (int i = 1; i < 256; ++i) ids += "-1";
  EXPECT_EQ(get(server.port(), "/stats/internal/" + ids).status, 200);
  const std::map<std::string, std::string> culprits{{"timeline?since=x", "since"},
                                                    {"timeline?since=1.5", "since"},
                                                    {"at?before=99999999999999999999", "before"},
                                                    {"at?after=-1", "after"},
                                                    {"at", "before"},
                                                    {"trends?ids=z", "ids"},
                                                    {"durations", "ids"},
                                                    {ids + "-1", "ids"}};
  for (const auto& [query, culprit] : culprits) {
    const Reply reply = get(server.port(), "/stats/internal/" + query);
    EXPECT_EQ(reply.status, 400) << query;
    EXPECT_THAT(reply.body, HasSubstr('"' + culprit + '"'));
  }
}

/// Lets the history take its next step, and waits until it sleeps again.
void step_history(ManualDeadlines& time, const Server& server) {
  time.advance(server.port(), 1s);
  ASSERT_TRUE(eventually([] {
    const auto threads = server_threads();
    const auto history = threads.find("obs-history");
    return history != threads.end() && !threads.contains("obs-callbacks") &&
           line_of(history->second + "/status", "State:\t").starts_with('S');
  }));
}

TEST(HistoryFeed, TriesAProgramThatDidNotFitOnlyOnceAMinute) {
  for (int i = 0; i < 500; ++i) const observatory::Phase phase("phase " + std::to_string(i));
  std::atomic<int> readings{0};
  const observatory::CallbackGauge gauge("readings", "", [&] { return ++readings; });
  ManualDeadlines time;
  const Server server = serve({.host = "127.0.0.1", .port = 0, .token = "", .history_bytes = 20'000});
  ASSERT_TRUE(eventually([&] { return contains(get(server.port(), "/stats/internal/timeline").body, R"("none")"); }));
  EXPECT_THAT(get(server.port(), "/stats/internal/at?before=1").body, HasSubstr("history_bytes"));
  readings = 0;
  for (int second = 0; second < 130; ++second) step_history(time, server);
  EXPECT_THAT(readings.load(), testing::AllOf(testing::Ge(1), testing::Le(2)));
}

TEST(HistoryFeed, CanBeTurnedOff) {
  const Server server = serve(local());
  const Reply timeline = get(server.port(), "/stats/internal/timeline?since=0");
  EXPECT_EQ(timeline.status, 200);
  EXPECT_EQ(timeline.body, "");
  EXPECT_EQ(get(server.port(), "/stats/internal/at?before=1").status, 404);
  EXPECT_EQ(server_threads().count("obs-history"), 0U);
}

}  // namespace
