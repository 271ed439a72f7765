// Who can reach the server. A scene that uses the default port or binds every address does so in a network of
// its own, where it meets nothing else on the machine.
#include <net/if.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>

#include "scenes.h"

namespace {

void enter_private_network() {
  if (::unshare(::geteuid() == 0 ? CLONE_NEWNET : CLONE_NEWUSER | CLONE_NEWNET) != 0) {
    scenes::skip("network namespaces are not available");
  }
  ifreq loopback{};
  std::string_view("lo").copy(loopback.ifr_name, IFNAMSIZ);
  loopback.ifr_flags = IFF_UP;
  CHECK(::ioctl(Client().socket(), SIOCSIFFLAGS, &loopback) == 0);
  ::unsetenv("OBSERVATORY_ADDR");
  ::unsetenv("OBSERVATORY_TOKEN");
}

}  // namespace

HOST_CASE(TheDefaultIsLoopbackPort9464) {
  enter_private_network();
  const observatory::Server server = observatory::serve();
  CHECK(server.url() == "http://127.0.0.1:9464/stats");
  CHECK(get(9464, "/metrics").status == 200);
  CHECK(observatory::serve({.host = "127.0.0.2"}));  // The port is taken on that one address only.
}

HOST_CASE(BeyondLoopbackNeedsATokenOrConsent) {
  enter_private_network();
  for (const char* host : {"0.0.0.0", "0", "::", "::ffff:0.0.0.0", "192.0.2.1"}) {
    CHECK(contains(observatory::serve({.host = host, .token = ""}).error(), "allow_anonymous"));
  }
  CHECK(contains(observatory::serve({.host = "192.0.2.1", .token = "t"}).error(), "no such address"));

  ::setenv("OBSERVATORY_ADDR", "0.0.0.0:0", 1);
  CHECK(contains(observatory::serve().error(), "OBSERVATORY_TOKEN"));
  const observatory::Server open = observatory::serve({.allow_anonymous = true});
  CHECK(open.url().starts_with("http://127.0.0.1:"));
  CHECK(Client(open.port()).ask("GET /metrics HTTP/1.1\r\nHost: node7.test\r\n\r\n").status == 200);
  ::setenv("OBSERVATORY_TOKEN", "t", 1);
  CHECK(get(observatory::serve().port(), "/metrics").status == 401);
}

HOST_CASE(ignores_the_environment) {
  CHECK(::getauxval(AT_SECURE) != 0 && std::getenv("OBSERVATORY_ADDR") != nullptr);
  const observatory::Server server = observatory::serve();
  CHECK(server.url() == "http://127.0.0.1:9464/stats" && get(server.port(), "/stats").status == 200);
  std::_Exit(0);  // The leak checker cannot inspect a privileged process.
}

HOST_CASE(ASetIdProgramIgnoresTheEnvironment) {
  if (::geteuid() != 0) scenes::skip("changing the effective group needs root");
  enter_private_network();
  ::setenv("OBSERVATORY_ADDR", "0.0.0.0:1234", 1);
  ::setenv("OBSERVATORY_TOKEN", "the caller's", 1);
  CHECK(::setegid(65534) == 0);  // The kernel then treats the next exec() as it does a set-id file's.
  CHECK(scenes::succeeds(scenes::spawn("ignores_the_environment")));
}

// For nginx_test, which chooses the token.
HOST_CASE(serve_until_killed) {
  OBS_COUNT("orders", 3);
  const observatory::Server server = observatory::serve({.host = "127.0.0.1", .port = 0});
  std::printf("%d\n", server.port());
  std::fflush(stdout);
  ::pause();
}
