// Uses its own cpp-httplib and prometheus-cpp beside Observatory, and prints what each way of scraping gives.
#include <httplib.h>
#include <observatory/observatory.h>
#include <observatory/prometheus.h>
#include <observatory/server.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <cstdio>
#include <string>
#include <thread>

#if __has_include(<prometheus/info.h>)
#include <prometheus/info.h>
#endif

namespace {

std::string verdict(const std::string& body) {
  for (const char* line :
       {"\nours_total 3\n", "\ntheirs_bucket{le=\"0.0005\"} 1\n", "\nbuild_info{kind=\"own\"} 1\n"}) {
    if (body.find(line) == std::string::npos) return std::string("lacks") + line;
  }
  return "works";
}

std::string scrape(int port) {
  const auto reply = httplib::Client("127.0.0.1", port).Get("/metrics");
  return reply ? verdict(reply->body) : "no reply";
}

}  // namespace

int main() {
  OBS_COUNT("ours", 3);
  const auto registry = std::make_shared<prometheus::Registry>();
  prometheus::BuildHistogram().Name("theirs").Register(*registry).Add({}, std::vector<double>{0.0005}).Observe(0);
#if __has_include(<prometheus/info.h>)
  prometheus::BuildInfo().Name("build").Register(*registry).Add({{"kind", "own"}});
#endif
  observatory::ServerOptions options;
  options.port = 0;
  options.prometheus.collectables = {registry};

  httplib::Server own;
  own.Get("/metrics", [&](const httplib::Request& in, httplib::Response& out) {
    observatory::Request request;
    request.target = in.target;
    out.set_content(observatory::handle(request, options).body, "text/plain");
  });
  const int port = own.bind_to_any_port("127.0.0.1");
  std::thread listener([&] { own.listen_after_bind(); });
  const observatory::Server server = observatory::serve(options);

  const auto families = observatory::make_collectable(options.prometheus)->Collect();
  std::printf("make_collectable(): %s\n", verdict(prometheus::TextSerializer().Serialize(families)).c_str());
  std::printf("handle(): %s\n", scrape(port).c_str());
  std::printf("serve(): %s\n", (server ? scrape(server.port()) : server.error()).c_str());
  own.stop();
  listener.join();
}
