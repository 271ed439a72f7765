// A host with a cpp-httplib of its own, perhaps of another version. It mounts the routes under /debug with the
// manual's own example, and runs serve() beside them.
#include <httplib.h>
#include <observatory/observatory.h>
#include <observatory/server.h>

#include <cstdio>
#include <thread>

#include "client.h"
#include "process_state.h"

void mount(httplib::Server& app);

int main() {
  ::unsetenv("OBSERVATORY_TOKEN");
  OBS_COUNT("orders", 3);
  httplib::Server app;
  mount(app);
  const int port = app.bind_to_any_port("127.0.0.1");
  const std::jthread listener([&] { app.listen_after_bind(); });

  const auto counts_orders = [](const Reply& reply) { return contains(reply.body, "\norders_total 3\n"); };
  const bool mounted = counts_orders(get(port, "/debug/metrics")) && server_threads().empty() &&
                       get(port, "/debug/stats.json").header("Observatory-Withheld").empty() &&
                       get(port, "/debug/").header("Location") == "stats" &&
                       get(port, "/debug/stats/internal/assets/main.js").status == 200 &&
                       get(port, "/debug/stats.txt?format=xml").status == 400;

  const observatory::Server server = observatory::serve({.host = "127.0.0.1", .port = 0});
  const auto result = httplib::Client("127.0.0.1", server.port()).Get("/metrics");
  const bool served = result && counts_orders({.body = result->body}) && counts_orders(get(port, "/debug/metrics"));
  app.stop();
  std::printf("Beside a host with %s: handle() %s, serve() %s.\n", CPPHTTPLIB_VERSION, mounted ? "works" : "FAILED",
              served ? "works" : "FAILED");
  return mounted && served ? 0 : 1;
}
