#pragma once

#include <sys/socket.h>

#include <optional>
#include <string>
#include <string_view>

#include "http/address.h"
#include "net/socket_file.h"
#include "process/descriptor.h"

namespace observatory::server_detail {

/// Before the path of a Unix socket, in the place of a host.
inline constexpr std::string_view unix_prefix = "unix:";

/// An open port or Unix socket. Threads: one at a time.
class Listener {
 public:
  Listener(Descriptor socket, std::optional<SocketFile> file) noexcept;
  Listener(Listener&& other) noexcept = default;
  Listener& operator=(Listener&&) = delete;
  ~Listener() { close(); }

  [[nodiscard]] const Descriptor& socket() const noexcept { return socket_; }
  void close() noexcept;

 private:
  Descriptor socket_;
  std::optional<SocketFile> file_;
};

/// An address to listen on. It is resolved first, so that access can be checked before any port is open.
class Endpoint {
 public:
  /// A name that has both kinds of address gets its IPv4 one. Throws std::runtime_error, worded for the user.
  explicit Endpoint(const Address& asked);

  /// The host is numeric, or `unix:` and an absolute path with no port.
  [[nodiscard]] Address address() const;

  /// Opens the port, and updates address() with its number. Throws std::runtime_error, worded for the user.
  Listener listen();

 private:
  /// Empty, with errno set, if it fails.
  Descriptor try_listen();
  [[nodiscard]] std::size_t address_key() const;
  [[nodiscard]] std::string explain(int error, bool inherited) const;

  sockaddr_storage storage_{};
  socklen_t size_ = 0;
  std::optional<SocketFile> file_;
};

}  // namespace observatory::server_detail
