#include "net/listener.h"

#include <netdb.h>
#include <netinet/in.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <functional>
#include <memory>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "process/deadline_clock.h"
#include "text/ascii.h"

namespace observatory::server_detail {
namespace {

/// How long a child of fork() waits for its parent to exit and so let go of the address.
constexpr std::chrono::seconds takeover_timeout{2};
constexpr std::chrono::milliseconds takeover_retry_interval{5};

}  // namespace

Listener::Listener(Descriptor socket, std::optional<SocketFile> file) noexcept
    : socket_(std::move(socket)), file_(std::move(file)) {}

void Listener::close() noexcept {
  if (const int number = socket_.get(); number >= 0) {
    // Only while the socket is open can no other server have replaced the file as stale.
    if (file_) file_->remove();
    // Frees the port even while a child that is between vfork() and exec() has a copy of the descriptor.
    ::shutdown(number, SHUT_RDWR);
  }
  socket_.close();
}

Endpoint::Endpoint(const Address& asked) {
  const std::string& host = asked.host;
  if (host.starts_with(unix_prefix)) {
    file_.emplace(host.substr(unix_prefix.size()));
    return;
  }
  const int port = asked.port.value_or(0);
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
  if (file_) return {std::string(unix_prefix) + file_->absolute_path()};
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  ::getnameinfo(reinterpret_cast<const sockaddr*>(&storage_), size_, host.data(), host.size(), port.data(), port.size(),
                NI_NUMERICHOST | NI_NUMERICSERV);
  return {host.data(), ascii::number<int>(port.data())};
}

Listener Endpoint::listen() {
  const bool inherited = Descriptor::was_inherited(address_key());
  const Instant deadline = deadline_clock::now() + takeover_timeout;
  while (true) {
    if (Descriptor socket = try_listen()) {
      socket.set_tag(address_key());
      return {std::move(socket), file_};
    }
    const int error = errno;
    if (error != EADDRINUSE || !inherited || deadline_clock::now() >= deadline) {
      throw std::runtime_error("Cannot listen on " + (file_ ? address().host : address_text(address())) + ": " +
                               explain(error, inherited) + '.');
    }
    deadline_clock::sleep_for(takeover_retry_interval);
  }
}

Descriptor Endpoint::try_listen() {
  Descriptor socket = Descriptor::stream_socket(file_ ? AF_UNIX : storage_.ss_family);
  if (!socket) return {};
  if (file_) {
    if (file_->bind(socket) && ::listen(socket.get(), SOMAXCONN) == 0) return socket;
  } else {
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
  const int error = errno;
  socket.close();
  errno = error;
  return {};
}

std::size_t Endpoint::address_key() const {
  const Address own = address();
  return std::hash<std::string>{}(own.port ? std::to_string(*own.port) : own.host);
}

std::string Endpoint::explain(int error, bool inherited) const {
  if (error == EADDRINUSE) {
    const std::string holder =
        inherited ? ", probably by the parent of this process, which did not exit within 2 s" : "";
    if (file_) return "the socket is already in use" + holder + ". Choose another path";
    return "the port is already in use" + holder +
           ". Choose another with ServerOptions::port or OBSERVATORY_ADDR; 0 picks a free one";
  }
  if (error == EEXIST) return "a file that is not a socket is there. Remove it, or choose another path";
  if (error == EADDRNOTAVAIL) return "this machine has no such address";
  return std::generic_category().message(error);
}

}  // namespace observatory::server_detail
