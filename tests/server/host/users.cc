// What each user of the machine is shown.
#include <optional>

#include "scenes.h"

namespace {

constexpr uid_t owner = 61001;
constexpr uid_t stranger = 61002;

/// Has "secret" in every kind of free text, and "query" as the name of a phase.
void record_secrets() {
  observatory::set_label("secret label");
  observatory::set_budget("query", std::chrono::microseconds(100));
  const observatory::Capture capture("query", "secret detail");
  observatory::record_allocation(100);
  std::this_thread::sleep_for(std::chrono::milliseconds(2));
  observatory::record_free(100);
}

/// A connection belongs to the user who made its socket.
Reply get_as(uid_t user, int port, const std::string& target, const std::string& headers = "", int family = AF_INET) {
  const uid_t own = ::geteuid();
  CHECK(::seteuid(0) == 0 && ::seteuid(user) == 0);
  Client client(port, family);
  CHECK(::seteuid(0) == 0 && ::seteuid(own) == 0);
  return client.ask(request_for(target, headers));
}

bool has_text(const Reply& reply) {
  CHECK(reply.status == 200);
  return contains(reply.body, "secret");
}

void become_owner() {
  if (::geteuid() != 0 || ::seteuid(owner) != 0) scenes::skip("acting as other users needs root");
  // The leak checker cannot inspect a process whose user has changed.
  std::atexit([] { std::_Exit(0); });
  record_secrets();
}

}  // namespace

HOST_CASE(AnotherUserGetsNamesAndNumbersOnEveryRoute) {
  become_owner();
  const observatory::Server server = scenes::start();
  const int port = server.port();
  const std::string sample = "/stats/internal/at?before=1";
  CHECK(eventually([&] { return has_text(get(port, sample)); }));
  for (const std::string target : {"/stats.json", "/stats.json?trace=1", "/stats.json?since_start=1&filter=query",
                                   "/stats.txt", "/stats.trace", sample.c_str()}) {
    CHECK(has_text(get_as(owner, port, target)) && has_text(get_as(0, port, target)));
    CHECK(get_as(owner, port, target).header("Observatory-Withheld").empty());
    const Reply reply = get_as(stranger, port, target);
    CHECK(!has_text(reply) && contains(reply.body, "query") && reply.header("Observatory-Withheld") == "text");
    CHECK(target == "/stats.trace" || contains(reply.body, "OBSERVATORY_TOKEN"));
  }
  for (const char* target :
       {"/stats", "/stats.json?seconds=0.01&trace=1", "/stats.pprof", "/stats.txt?format=flat",
        "/stats.txt?format=pipeline", "/stats.txt?format=nvp", "/stats.txt?format=folded", "/stats/internal/timeline",
        "/stats/internal/trends?ids=1", "/stats/internal/durations?ids=1", "/stats/internal/assets/main.js", "/metrics",
        "/healthz"}) {
    CHECK(!has_text(get_as(stranger, port, target)));
  }
  CHECK(contains(get_as(stranger, port, "/metrics").body,
                 R"(observatory_phase_calls_total{phase="query",path="query"} 1)"));
}

HOST_CASE(has_a_bad_setting) {
  CHECK(
      has_text({200, "", observatory::handle({.target = "/stats.txt"}, {.token = "", .allow_anonymous = true}).body}));
  CHECK(!has_text({200, "", observatory::handle({.target = "/stats.txt"}, {.token = ""}).body}));
}

HOST_CASE(AProblemQuotesNoSettingToAnotherUser) {
  ::setenv("OBSERVATORY_CLOCK", "secret", 1);
  CHECK(scenes::succeeds(scenes::spawn("has_a_bad_setting")));
}

HOST_CASE(ATokenOrConsentShowsAnotherUserEverything) {
  become_owner();
  const observatory::Server guarded = observatory::serve({.host = "127.0.0.1", .port = 0, .token = "t"});
  CHECK(has_text(get_as(stranger, guarded.port(), "/stats.json", "Authorization: Bearer t\r\n")));
  const observatory::Server open =
      observatory::serve({.host = "127.0.0.1", .port = 0, .token = "", .allow_anonymous = true});
  CHECK(has_text(get_as(stranger, open.port(), "/stats.json")));
}

HOST_CASE(UsersAreToldApartOverIpv6) {
  become_owner();
  const observatory::Server server = observatory::serve({.host = "::1", .port = 0, .token = ""});
  if (!server) scenes::skip("there is no IPv6 loopback");
  CHECK(has_text(get_as(owner, server.port(), "/stats.json", "", AF_INET6)));
  CHECK(!has_text(get_as(stranger, server.port(), "/stats.json", "", AF_INET6)));
}

HOST_CASE(HandleShowsTextOnlyToAClientThatItCanIdentify) {
  record_secrets();
  const auto shows_text = [](int client_port, int server_port,
                             const observatory::ServerOptions& options = {.token = ""}) {
    const observatory::Request request{
        .target = "/stats.json", .client = {"127.0.0.1", client_port}, .server = {"127.0.0.1", server_port}};
    return has_text({200, "", observatory::handle(request, options).body});
  };
  const observatory::Server server = scenes::start();
  std::optional<Client> client(server.port());
  sockaddr_in name{};
  socklen_t size = sizeof name;
  CHECK(::getsockname(client->socket(), reinterpret_cast<sockaddr*>(&name), &size) == 0);
  const int client_port = ntohs(name.sin_port);
  CHECK(shows_text(client_port, server.port()));
  CHECK(!shows_text(0, 0) && shows_text(0, 0, {.token = "", .allow_anonymous = true}));
  CHECK(!shows_text(server.port(), server.port()));  // Only a socket that listens has that port.
  client.reset();
  CHECK(!shows_text(client_port, server.port()));  // The kernel gives a closed socket as root's.
}
