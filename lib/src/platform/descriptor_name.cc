#include "platform/descriptor_name.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstring>
#include <string_view>
#include <utility>

#include "platform/own_descriptors.h"

namespace observatory::detail {
namespace {

union SocketEnd {
  sockaddr any;
  sockaddr_in v4;
  sockaddr_in6 v6;
  sockaddr_un local;

  [[nodiscard]] unsigned port() const noexcept { return ntohs(v4.sin_port); }

  /// Linux gives clients high ports, and even ones while it has any. So a server may have the higher, such as 50051.
  [[nodiscard]] std::pair<bool, unsigned> likeness_to_client() const noexcept {
    return {port() >= 32'768 && port() % 2 == 0, port()};
  }
};

SocketEnd end_of(int descriptor, int (*read)(int, sockaddr*, socklen_t*)) noexcept {
  SocketEnd end{.local = {}};
  socklen_t size = sizeof end.local - 1;
  read(descriptor, &end.any, &size);
  return end;
}

std::string name_of_socket(int descriptor) {
  const SocketEnd own = end_of(descriptor, getsockname);
  const SocketEnd peer = end_of(descriptor, getpeername);
  const int family = own.any.sa_family;
  if (family == AF_UNIX) {
    const char* path = own.local.sun_path[0] != '\0' ? own.local.sun_path : peer.local.sun_path;
    return *path == '\0' ? "unix socket" : std::string("unix ") + path;
  }
  if (family != AF_INET && family != AF_INET6) return "socket";
  const SocketEnd& server = peer.port() != 0 && peer.likeness_to_client() < own.likeness_to_client() ? peer : own;
  std::array<char, INET6_ADDRSTRLEN> host{};
  inet_ntop(family, family == AF_INET ? static_cast<const void*>(&server.v4.sin_addr) : &server.v6.sin6_addr,
            host.data(), host.size());
  int type = 0;
  socklen_t size = sizeof type;
  getsockopt(descriptor, SOL_SOCKET, SO_TYPE, &type, &size);
  return std::string(type == SOCK_DGRAM ? "udp " : "tcp ") +
         (family == AF_INET ? host.data() : '[' + std::string(host.data()) + ']') + ':' + std::to_string(server.port());
}

}  // namespace

std::string name_of_descriptor(std::uint64_t thread, int descriptor) {
  const std::string link = "/proc/self/task/" + std::to_string(thread) + "/fd/" + std::to_string(descriptor);
  std::array<char, PATH_MAX> buffer;
  const ssize_t size = readlink(link.c_str(), buffer.data(), buffer.size());
  const std::string_view target(buffer.data(), size < 0 ? 0 : static_cast<std::size_t>(size));
  std::string name(target.starts_with("pipe:") ? "pipe" : target);
  if (target.starts_with("socket:")) with_hosts_descriptors([&] { name = name_of_socket(descriptor); });
  return name;
}

}  // namespace observatory::detail
