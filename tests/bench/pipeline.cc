// What recording costs a small key-value server whose clients pipeline their commands: one Capture for each command,
// named by its first word, and without. One thread plays both sides, so no time depends on the scheduler.
//
//   pipeline_bench KEYS
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <observatory/observatory.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <random>
#include <string>
#include <string_view>
#include <type_traits>
#include <unordered_map>

namespace {

constexpr int pairs = 400;
constexpr std::size_t clients = 50;
constexpr std::size_t pipeline = 32;

void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "pipeline_bench: %s failed\n", what);
  std::_Exit(1);
}

void send_all(int socket, std::string_view text) {
  require(write(socket, text.data(), text.size()) == static_cast<ssize_t>(text.size()), "a write");
}

/// The lines of one pipeline, until the next call.
std::string_view receive_lines(int socket) {
  static std::array<char, 16384> buffer;
  std::size_t size = 0;
  while (static_cast<std::size_t>(std::count(buffer.data(), &buffer[size], '\n')) < pipeline) {
    const ssize_t got = read(socket, &buffer[size], buffer.size() - size - 1);
    require(got > 0, "a read");
    size += static_cast<std::size_t>(got);
  }
  return {buffer.data(), size};
}

std::string_view take_until(std::string_view& text, char end) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

/// Stands where a Capture would be.
struct NoCapture {
  NoCapture(std::string_view /*name*/, std::string_view /*detail*/) {}
};

struct Server {
  /// Answers one pipeline of each client.
  template <bool recorded>
  [[gnu::noinline]] void serve() {
    {
      OBS_PHASE_IF(recorded, "poll");
      require(poll(connections.data(), clients, -1) > 0, "poll");
    }
    for (const pollfd& connection : connections) {
      replies.clear();
      for (std::string_view lines = receive_lines(connection.fd); !lines.empty();) {
        std::string_view line = take_until(lines, '\n');
        const std::string_view command = take_until(line, ' ');
        key = take_until(line, ' ');
        const std::conditional_t<recorded, observatory::Capture, NoCapture> run(command, key);
        if (command == "set") {
          values[key] = line;
          replies += "ok\n";
        } else {
          replies.append(values.at(key)) += '\n';
        }
      }
      send_all(connection.fd, replies);
    }
  }

  std::array<pollfd, clients> connections{};
  std::unordered_map<std::string, std::string> values;
  std::string key;
  std::string replies;
};

using Clients = std::array<int, clients>;

Clients connect_to(Server& server) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* any = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  require(bind(listener, any, size) == 0 && listen(listener, 1) == 0 && getsockname(listener, any, &size) == 0,
          "listen");
  Clients sockets{};
  for (std::size_t i = 0; i < clients; ++i) {
    sockets[i] = socket(AF_INET, SOCK_STREAM, 0);
    require(connect(sockets[i], any, size) == 0, "connect");
    server.connections[i] = {accept(listener, nullptr, nullptr), POLLIN, 0};
    const int on = 1;
    for (const int end : {sockets[i], server.connections[i].fd}) {
      require(setsockopt(end, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0, "accept");
    }
  }
  close(listener);
  return sockets;
}

std::string key_of(std::uint64_t number) { return "key:" + std::to_string(100'000'000'000 + number); }

double cpu_us() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) * 1e6 + static_cast<double>(now.tv_nsec) / 1e3;
}

/// The server's share of a round, in which each client sends one pipeline.
template <bool recorded>
double time_round_us(Server& server, const Clients& sockets, std::mt19937_64& random) {
  const auto any_key = [&] { return key_of(random() % server.values.size()); };
  for (const int socket : sockets) {
    std::string lines;
    for (std::size_t i = 0; i < pipeline; i += 2) {
      lines += "set " + any_key() + " value\nget " + any_key() + '\n';
    }
    send_all(socket, lines);
  }
  const double start_us = cpu_us();
  server.serve<recorded>();
  const double spent_us = cpu_us() - start_us;
  for (const int socket : sockets) require(receive_lines(socket).starts_with("ok\nvalue\n"), "a command");
  return spent_us;
}

}  // namespace

int main(int argc, char** argv) {
  const std::uint64_t keys = argc == 2 ? std::strtoull(argv[1], nullptr, 10) : 0;
  require(keys != 0, "reading the number of keys");
  observatory::set_idle("poll");
  observatory::set_budget("*", std::chrono::milliseconds(1));
  Server server;
  for (std::uint64_t i = 0; i < keys; ++i) server.values[key_of(i)] = "value";
  const Clients sockets = connect_to(server);
  std::mt19937_64 random{1};
  double with_us = 0;
  double without_us = 0;
  for (int pair = 0; pair < pairs; ++pair) {
    if (pair % 2 == 0) without_us += time_round_us<false>(server, sockets, random);
    with_us += time_round_us<true>(server, sockets, random);
    if (pair % 2 == 1) without_us += time_round_us<false>(server, sockets, random);
  }
  constexpr std::uint64_t commands = pairs * clients * pipeline;
  const observatory::Snapshot recorded = observatory::snapshot();
  for (const char* name : {"set", "get"}) {
    const observatory::PhaseStats* phase = recorded.find_phase({name});
    require(phase != nullptr && phase->calls == commands / 2, "recording");
  }
  std::printf("pipeline_%s_us %.4f\n", argv[1], with_us / commands);
  std::printf("pipeline_%s_off_us %.4f\n", argv[1], without_us / commands);
  std::printf("pipeline_%s_cost %.4f\n", argv[1], with_us / without_us);
}
