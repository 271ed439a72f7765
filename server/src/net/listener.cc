#include "net/listener.h"

#include <netdb.h>
#include <netinet/in.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <system_error>

#include "text/ascii.h"

namespace observatory::server_detail {
namespace {

std::string listen_failure(int error) {
  if (error == EADDRINUSE) {
    return "the port is already in use. Choose another with ServerOptions::port or OBSERVATORY_ADDR; 0 picks a free "
           "one";
  }
  if (error == EADDRNOTAVAIL) return "this machine has no such address";
  return std::generic_category().message(error);
}

}  // namespace

Endpoint::Endpoint(const std::string& host, int port) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  hints.ai_flags = AI_NUMERICSERV;
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found); error != 0) {
    throw std::runtime_error("Cannot resolve the host " + ascii::quoted(host) + ": " + ::gai_strerror(error) + '.');
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, ::freeaddrinfo);
  const addrinfo* chosen = found;
  while (chosen != nullptr && chosen->ai_family != AF_INET) chosen = chosen->ai_next;
  if (chosen == nullptr) chosen = found;
  size_ = chosen->ai_addrlen;
  std::memcpy(&storage_, chosen->ai_addr, size_);
}

Address Endpoint::address() const {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  ::getnameinfo(reinterpret_cast<const sockaddr*>(&storage_), size_, host.data(), host.size(), port.data(), port.size(),
                NI_NUMERICHOST | NI_NUMERICSERV);
  return {host.data(), ascii::number<int>(port.data())};
}

Descriptor Endpoint::listen() {
  Descriptor socket = Descriptor::stream_socket(storage_.ss_family);
  if (socket) {
    const int on = 1;
    const int off = 0;
    // A restart need not wait for old connections to time out. SO_REUSEPORT would let two servers share the port.
    ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    if (storage_.ss_family == AF_INET6) ::setsockopt(socket.get(), IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
    auto* name = reinterpret_cast<sockaddr*>(&storage_);
    if (::bind(socket.get(), name, size_) == 0 && ::listen(socket.get(), SOMAXCONN) == 0 &&
        ::getsockname(socket.get(), name, &size_) == 0) {
      return socket;
    }
  }
  const std::string reason = listen_failure(errno);
  throw std::runtime_error("Cannot listen on " + address_text(address()) + ": " + reason + '.');
}

}  // namespace observatory::server_detail
