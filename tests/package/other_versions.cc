// A host whose cpp-httplib and prometheus-cpp have the usual names, and layouts that Observatory was not built with.
#include <observatory/observatory.h>
#include <observatory/prometheus.h>
#include <observatory/server.h>

#include <cstdio>
#include <cstdlib>

namespace httplib {

class Server {
 public:
  Server();
  virtual ~Server();
};

Server::Server() { std::abort(); }
Server::~Server() = default;

}  // namespace httplib

namespace {

struct Theirs : prometheus::Collectable {
  [[nodiscard]] std::vector<prometheus::MetricFamily> Collect() const override {
    prometheus::ClientMetric series{};
    series.histogram = {2, 2.5, {{1, 1}}};
    return {{"theirs", "", prometheus::MetricType::Histogram, {series}}};
  }
};

}  // namespace

int main() {
  observatory::Histogram("ours", "", {1}).observe(4);
  observatory::ServerOptions options;
  options.port = 0;
  options.prometheus.collectables = {std::make_shared<Theirs>()};
  observatory::Request request;
  request.target = "/metrics?name[]=theirs_sum&name[]=theirs_count";
  std::fputs(observatory::handle(request, options).body.c_str(), stdout);
  for (const prometheus::MetricFamily& family : observatory::make_collectable()->Collect()) {
    if (family.name != "ours" || family.type != prometheus::MetricType::Histogram) continue;
    std::printf("collected ours_sum %g\n", family.metric[0].histogram.sample_sum);
  }
  const observatory::Server server = observatory::serve(options);
  std::printf("serve(): %s\n", server ? "works" : server.error().c_str());
}
