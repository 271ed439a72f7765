#include "platform/sockets.h"

#include <arpa/inet.h>
#include <linux/sockios.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <stdexcept>
#include <vector>

#include "text/ascii.h"

namespace observatory::server_detail {
namespace {

constexpr std::array<std::uint8_t, 12> v4_mapped_prefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};

using AddressList = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

AddressList look_up(const Address& address) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  hints.ai_flags = AI_NUMERICSERV;
  addrinfo* found = nullptr;
  const std::string port = std::to_string(address.port.value_or(0));
  if (const int error = ::getaddrinfo(address.host.c_str(), port.c_str(), &hints, &found); error != 0) {
    throw std::runtime_error("Cannot resolve the host " + ascii::quoted(address.host) + ": " + ::gai_strerror(error) +
                             '.');
  }
  return {found, ::freeaddrinfo};
}

Address numeric_address(const sockaddr* name, socklen_t size) {
  if (name->sa_family != AF_INET && name->sa_family != AF_INET6) return {};
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  ::getnameinfo(name, size, host.data(), host.size(), port.data(), port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
  return {host.data(), ascii::number<int>(port.data())};
}

Address address_of_end(const Descriptor& socket, int (*get_name)(int, sockaddr*, socklen_t*)) {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
  auto* name = reinterpret_cast<sockaddr*>(&storage);
  return get_name(socket.get(), name, &size) == 0 ? numeric_address(name, size) : Address{};
}

void set_option(const Descriptor& socket, int level, int option, int value) noexcept {
  ::setsockopt(socket.get(), level, option, &value, sizeof value);
}

std::optional<std::size_t> bytes_moved(ssize_t count) noexcept {
  if (count >= 0) return static_cast<std::size_t>(count);
  if (errno == EAGAIN || errno == EINTR) return 0;
  return std::nullopt;
}

short poll_events(Awaited awaited) noexcept {
  if (awaited == Awaited::input) return POLLIN;
  if (awaited == Awaited::room) return POLLOUT;
  return awaited == Awaited::hang_up ? POLLRDHUP : 0;
}

}  // namespace

bool IpAddress::is_v4() const noexcept {
  return std::equal(v4_mapped_prefix.begin(), v4_mapped_prefix.end(), bytes.begin());
}

bool IpAddress::is_loopback() const noexcept {
  if (is_v4()) return bytes[v4_mapped_prefix.size()] == IN_LOOPBACKNET;
  return std::ranges::equal(bytes, in6addr_loopback.s6_addr);
}

std::optional<IpAddress> parse_ip_address(const std::string& host) noexcept {
  IpAddress address;
  if (::inet_pton(AF_INET6, host.c_str(), address.bytes.data()) == 1) return address;
  std::ranges::copy(v4_mapped_prefix, address.bytes.begin());
  if (::inet_pton(AF_INET, host.c_str(), &address.bytes[v4_mapped_prefix.size()]) == 1) return address;
  return std::nullopt;
}

std::string resolve_host(const std::string& host) {
  const AddressList found = look_up({host});
  const addrinfo* chosen = found.get();
  while (chosen != nullptr && chosen->ai_family != AF_INET) chosen = chosen->ai_next;
  if (chosen == nullptr) chosen = found.get();
  return numeric_address(chosen->ai_addr, chosen->ai_addrlen).host;
}

Descriptor listen_on_port(const Address& address) {
  const AddressList name = look_up(address);
  Descriptor socket = Descriptor::new_socket(name->ai_family, SOCK_STREAM);
  if (!socket) return {};
  // A restart need not wait for old connections to time out. SO_REUSEPORT would let two servers share the port.
  set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
  if (name->ai_family == AF_INET6) set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (::bind(socket.get(), name->ai_addr, name->ai_addrlen) == 0 && ::listen(socket.get(), SOMAXCONN) == 0)
    return socket;
  return {};
}

Address own_address(const Descriptor& socket) { return address_of_end(socket, ::getsockname); }
Address peer_address(const Descriptor& socket) { return address_of_end(socket, ::getpeername); }

void tune_connection(const Descriptor& socket, int send_buffer_bytes) noexcept {
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  set_option(socket, SOL_SOCKET, SO_SNDBUF, send_buffer_bytes);
}

std::optional<std::size_t> receive_bytes(const Descriptor& socket, std::span<char> into) noexcept {
  const ssize_t count = ::recv(socket.get(), into.data(), into.size(), 0);
  return count == 0 ? std::nullopt : bytes_moved(count);
}

std::optional<std::size_t> send_bytes(const Descriptor& socket, std::string_view first,
                                      std::string_view second) noexcept {
  std::array<iovec, 2> parts{
      {{const_cast<char*>(first.data()), first.size()}, {const_cast<char*>(second.data()), second.size()}}};
  msghdr message{};
  message.msg_iov = parts.data();
  message.msg_iovlen = parts.size();
  return bytes_moved(::sendmsg(socket.get(), &message, MSG_NOSIGNAL));
}

int queued_bytes(const Descriptor& socket) noexcept {
  int bytes = 0;
  ::ioctl(socket.get(), SIOCOUTQ, &bytes);
  return bytes;
}

void end_sending(const Descriptor& socket) noexcept { ::shutdown(socket.get(), SHUT_WR); }
void end_listening(const Descriptor& socket) noexcept { ::shutdown(socket.get(), SHUT_RDWR); }

bool poll_sockets(std::span<PolledSocket> sockets, std::chrono::milliseconds timeout) {
  std::vector<pollfd> entries;
  entries.reserve(sockets.size());
  for (const PolledSocket& socket : sockets) entries.push_back({socket.number, poll_events(socket.awaited), 0});
  if (::poll(entries.data(), entries.size(), static_cast<int>(timeout.count())) < 0) return errno == EINTR;
  for (std::size_t i = 0; i < sockets.size(); ++i) sockets[i].is_ready = entries[i].revents != 0;
  return true;
}

}  // namespace observatory::server_detail
